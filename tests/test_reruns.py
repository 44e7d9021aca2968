"""What is redone, and what is not."""

import shutil

import pytest
from support import BENCH, ROOT, json_benchmark

LOGGED_BUILD = 'echo "$(cat side) $FLAG" >>"$BUILD_LOG"'


def configure(project, flag="1", mode="b", **more):
    variants = {"mode": {"a": {"env": {"MODE": "a"}}, "b": {"env": {"MODE": mode}}}}
    project.configure(
        builds={"lib": {"shell": LOGGED_BUILD, "env": {"FLAG": flag}}},
        benchmarks={
            "built": json_benchmark(build="lib", variants=variants),
            "script": json_benchmark(env={"MODE": "script"}),
        },
        **more,
    )


def work_since_last_asked(project):
    work = sorted(project.builds), {mode for _, mode in project.launches}
    project.build_log.unlink(missing_ok=True)
    project.launch_log.unlink(missing_ok=True)
    return work


NOTHING = ([], set())
ALL_LAUNCHES = {"a", "b", "script"}


@pytest.fixture
def compared(project):
    project.two_commits()
    configure(project)
    project.compare()
    assert work_since_last_asked(project) == (["new 1", "old 1"], ALL_LAUNCHES)
    return project


def test_an_unchanged_rerun_does_nothing_even_without_results(compared):
    before = compared.comparison
    assert "measured earlier" in compared.compare("--json", "out.json").stdout
    compared.snakemake("compare", "--config", "json=out.json", env={"TERM": "x", "SSH_TTY": "y"})
    assert "Nothing to be done" in compared.snakemake("report", "--config", "json=out.json").stderr
    for name in ("results", ".snakemake"):
        shutil.rmtree(compared.path / name)
    compared.compare("--json", "out.json")
    assert work_since_last_asked(compared) == NOTHING
    assert compared.comparison == before


def test_a_change_redoes_only_what_depends_on_it(compared):
    configure(compared, mode="c")
    compared.compare()
    assert work_since_last_asked(compared) == ([], {"c"})
    configure(compared, mode="c", flag="2")
    compared.compare()
    assert work_since_last_asked(compared) == (["new 2", "old 2"], {"a", "c"})
    configure(compared)
    compared.compare()
    assert work_since_last_asked(compared) == NOTHING


def test_a_new_candidate_reuses_the_baselines_build(compared):
    compared.write({"side": "edited"})
    compared.compare("HEAD~1")
    assert work_since_last_asked(compared) == (["edited 1"], ALL_LAUNCHES)


def test_a_new_threshold_changes_the_verdict_and_discards_nothing(compared):
    configure(compared, verdict={"threshold": "150%"})
    compared.compare()
    assert set(compared.verdicts("benchmark", "variant", "case").values()) == {"unchanged"}
    assert work_since_last_asked(compared) == NOTHING


def test_an_upgrade_renews_the_report_and_discards_nothing(project, tmp_path):
    project.two_commits()
    configure(project)
    installed = shutil.copytree(ROOT / "src", tmp_path / "installed")
    project.env["PYTHONPATH"] = str(installed)
    project.compare()
    work_since_last_asked(project)
    for path in installed.rglob("*"):
        path.touch()
    with (installed / "abreast/__init__.py").open("a") as file:
        file.write('__version__ = "99"\n')
    (installed / "abreast/reports/templates/report.md.j2").write_text("new layout")
    project.compare()
    assert (project.latest / "report.md").read_text() == "new layout"
    assert work_since_last_asked(project) == NOTHING


@pytest.mark.parametrize(
    "command",
    [
        ("abreast", "compare", "--fresh"),
        ("snakemake", "compare", "--forcerun", "run"),
        ("snakemake", "compare", "--config", "fresh=true"),
    ],
)
def test_fresh_measures_again_and_keeps_the_old_launches(compared, command):
    old = compared.comparison["results"][0]["series"]
    compared.run(*command)
    launches = len(compared.launches)
    assert work_since_last_asked(compared) == ([], ALL_LAUNCHES)
    assert len(list(compared.store.glob("series/*/*/journal.jsonl"))) == 6
    compared.compare()
    assert compared.comparison["results"][0]["series"] != old
    assert compared.comparison["launches"] == launches
    assert work_since_last_asked(compared) == NOTHING


def test_forcing_the_build_builds_and_measures_again(compared):
    compared.snakemake("compare", "--forcerun", "build")
    assert work_since_last_asked(compared) == (["new 1", "old 1"], ALL_LAUNCHES)


def test_the_inherited_environment_counts_for_launches(compared):
    compared.compare(env={"MALLOC_ARENA_MAX": "1"})
    assert work_since_last_asked(compared) == ([], ALL_LAUNCHES)


def test_a_filtered_run_reuses_the_launches_of_a_whole_one(compared):
    compared.compare("--filter", "^script/a$")
    assert compared.verdicts("benchmark", "case") == {"script/a": "regressed"}
    assert work_since_last_asked(compared) == NOTHING


def test_a_dropped_benchmark_leaves_the_report(compared):
    compared.configure(benchmarks={"script": json_benchmark(env={"MODE": "script"})})
    compared.compare()
    assert set(compared.cases("benchmark")) == {"script"}
    assert work_since_last_asked(compared) == NOTHING


def test_an_edited_script_outside_the_source_is_measured_again(project):
    project.two_commits()
    script = project.folder / "outside.sh"
    project.configure(
        benchmarks={"suite": json_benchmark(command=["sh", str(script), "${output}"])}
    )
    for mode in ("first", "second"):
        script.write_text(BENCH.replace("$MODE", mode))
        project.compare()
        assert work_since_last_asked(project) == ([], {mode})


def test_each_stage_is_a_target_that_stops_there(project):
    project.two_commits()
    configure(project)
    assert "run_pack" in project.snakemake("compare", "--dry-run").stdout
    assert not (project.path / "results").exists()
    project.snakemake("checkout")
    project.snakemake("configure")
    assert len(list(project.store.glob("builds/*/*/source/values"))) == 4
    assert work_since_last_asked(project) == NOTHING
    project.snakemake("build")
    assert work_since_last_asked(project) == (["new 1", "old 1"], set())
    project.snakemake("run")
    assert work_since_last_asked(project) == ([], ALL_LAUNCHES)
    project.snakemake("parse")
    assert len(list(project.latest.glob("*/*/*/launches.csv"))) == 3
    assert not (project.latest / "report.md").exists()
    project.snakemake("report")
    assert "Slower" in (project.latest / "report.md").read_text()
    assert work_since_last_asked(project) == NOTHING


def test_one_result_file_runs_only_what_it_needs(project):
    old, new = project.two_commits()
    configure(project)
    project.snakemake(f"results/{old[:7]}-vs-{new[:7]}/cpu/script/default/comparison.json")
    assert work_since_last_asked(project) == ([], {"script"})
    project.snakemake("results/latest/cpu/built/b/comparison.json")
    assert work_since_last_asked(project) == (["new 1", "old 1"], {"b"})
    project.snakemake("results/latest/cpu/built/b/comparison.json", "--forcerun", "run")
    assert work_since_last_asked(project) == ([], {"b"})
    wrong = project.snakemake("results/a-vs-b/cpu/built/b/comparison.json", status=2)
    assert "belongs to another comparison" in wrong.stderr


def test_snakemake_draws_the_dag(project):
    project.two_commits()
    configure(project)
    assert "compile_build" in project.snakemake("compare", "--dag").stdout


def test_the_sides_are_never_built_in_different_environments(project):
    project.two_commits()
    project.commit(
        {"build.py": "import os; print('a', os.environ.get('WORK', 1), file=open('values', 'w'))"}
    )
    project.configure(
        builds={"lib": {"shell": "python3 build.py"}},
        benchmarks={"suite": json_benchmark(build="lib")},
    )
    project.compare("HEAD")
    project.write({"side": "edited"})
    project.compare("HEAD", env={"WORK": "5"})
    assert (project.cases()["a"]["baseline"], project.verdicts()["a"]) == (0.005, "unchanged")


def test_deleting_builds_does_not_bring_superseded_launches_back(compared):
    compared.compare("--rebuild")
    assert work_since_last_asked(compared) == (["new 1", "old 1"], ALL_LAUNCHES)
    rebuilt = compared.comparison
    shutil.rmtree(compared.store / "builds")
    compared.compare()
    assert compared.comparison == rebuilt


def test_what_a_shell_command_names_counts_for_launches(project):
    project.two_commits()
    script = project.folder / "outside.sh"
    command = 'MODE="$GITHUB_MODE" sh "$OUTSIDE/outside.sh" ${output}'
    project.configure(benchmarks={"suite": json_benchmark(command=command)})
    for mode, edit in (("x", "1"), ("y", "1"), ("y", "2")):
        script.write_text(BENCH.replace("$MODE", f"${{MODE}}{edit}"))
        project.compare(env={"OUTSIDE": str(project.folder), "GITHUB_MODE": mode})
        assert work_since_last_asked(project) == ([], {mode + edit})


def test_snakemake_without_a_target_compares(project):
    project.two_commits()
    project.configure()
    assert project.snakemake().stdout.startswith("Slower")
    assert project.git("status", "--porcelain") == "?? config/"
