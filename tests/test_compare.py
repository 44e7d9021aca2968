"""The main job, through both commands."""

import json

import pytest
from support import BENCH, BIN, json_benchmark


def test_the_answer_the_files_and_the_exit_status(project):
    old, new = project.two_commits("a 10\nb 10\nc 10\ngone 1\n", "a 20\nb 10000 us\nc 5\nnew 2\n")
    project.configure()
    done = project.compare("--json", "out/c.json", "--markdown", "r.md")

    assert list(project.verdicts().items()) == [
        ("a", "regressed"),
        ("c", "improved"),
        ("new", "added"),
        ("gone", "removed"),
        ("b", "unchanged"),
    ]
    a = project.cases()["a"]
    assert [a[key] for key in ("baseline", "candidate", "change", "low", "high")] == [
        0.01,
        0.02,
        1,
        1,
        1,
    ]
    assert (a["metric"], a["unit"], a["direction"], a["axes"]) == ("time", "s", "lower", {})
    assert project.cases()["new"]["candidate"] == 0.002
    assert project.comparison["launches"] == len(project.launches) == project.table.launch.nunique()
    assert done.stdout.startswith("Slower: 1 regressed, 1 improved")
    assert old[:10] in done.stdout
    assert new[:10] in done.stdout
    assert project.latest.resolve().name == f"{old[:7]}-vs-{new[:7]}"
    assert json.loads((project.path / "out/c.json").read_text()) == project.comparison
    assert (project.path / "r.md").read_text() == (project.latest / "report.md").read_text()
    assert (project.latest / "cpu/suite/default/comparison.json").exists()
    project.compare("--fail-on-regression", status=1)
    project.snakemake("compare", "--config", "fail-on-regression=true", status=1)


def test_a_warm_up_and_a_shuffled_block_come_first_and_then_pairs(project):
    project.two_commits("".join(f"c{n} 1\n" for n in range(5000)), "c0 2\n")
    project.configure()
    project.compare("--filter", "^c0$")
    sides = [side for side, *_ in project.launches]
    assert sorted(sides[2:16]) == ["new"] * 7 + ["old"] * 7
    pairs = list(zip(sides[16::2], sides[17::2], strict=True))
    # The error budget is split over all 5,000 cases, whatever the filter selects.
    assert 7 + len(pairs) == project.cases()["c0"]["pairs"] == 17
    assert set(pairs) <= {("old", "new"), ("new", "old")}
    assert project.table.pair.isna().sum() == 2
    assert project.table.pivot_table("value", "pair", "side").notna().sum().tolist() == [17, 17]
    assert project.table.shuffled.sum() == 14


def test_a_commit_against_itself_is_measured_on_both_sides(project):
    project.two_commits()
    project.configure()
    assert project.compare("HEAD", "HEAD").stdout.startswith("No change: 2 unchanged.")
    assert len(project.launches) == 16
    assert project.table.groupby("side").launch.nunique().tolist() == [8, 8]


def test_variants_cross_environment_and_arguments(project):
    project.two_commits()
    variants = {
        "mode": {"zero": {"env": {"MODE": "0"}}, "../a|b": {"env": {"MODE": "1.10"}}},
        "size": {"small": {"args": ["T{ct}=1"]}, "large": {"args": ["$$2"]}},
    }
    project.configure(benchmarks={"suite": json_benchmark(variants=variants)})
    project.compare()
    assert {tuple(words[1:]) for words in project.launches} == {
        (arg, mode) for arg in ("T{ct}=1", "$2") for mode in ("0", "1.10")
    }
    assert project.cases("variant")["../a|b,large"]["axes"] == {"mode": "../a|b", "size": "large"}
    assert len(list(project.latest.glob("cpu/suite/*/comparison.json"))) == 4


@pytest.mark.parametrize("name", ["0123456", "1234e56", "1.10"])
def test_a_revision_that_looks_like_a_number_survives_snakemake(project, name):
    old, new = project.two_commits()
    project.git("tag", name, old)
    for lookalike in ("123456", "1.1", "1.234e+59"):
        project.git("tag", lookalike, new)
    project.configure()
    project.snakemake("compare", "--config", f"baseline={name}", "env=MODE=007")
    assert project.comparison["baseline"]["commit"] == old
    assert project.launches[0] == ["old", "007"]


def test_benchmarks_get_the_users_thread_settings_not_snakemakes(project):
    project.two_commits()
    command = 'MODE="$OMP_NUM_THREADS,$MKL_NUM_THREADS" ./bench.sh ${output}'
    project.configure(benchmarks={"suite": json_benchmark(command=command)})
    project.snakemake("compare", env={"OMP_NUM_THREADS": "7"})
    assert project.launches[0] == ["old", "7,"]


def test_setup_and_platform_variables_reach_builds_and_launches(project):
    project.two_commits()
    platform = {
        "matrix": {"v": ["1.10"]},
        "setup": "echo loading; export KIT=kit-${matrix.v}",
        "env": {"MODE": "${KIT}/bin"},
    }
    project.configure(
        platforms={"p": platform},
        builds={"b": {"shell": 'echo "$MODE" >>"$BUILD_LOG"'}},
        benchmarks={"suite": json_benchmark(build="b")},
    )
    project.compare()
    assert set(project.builds) == {project.launches[0][1]} == {"kit-1.10/bin"}
    assert project.cases()["a"]["platform"] == "p-1.10"


def test_case_names_that_hold_their_commit_still_match(project):
    named = 'echo "long-$(git rev-parse HEAD) 1\nshort-$(git rev-parse --short HEAD) 1" >"$1.v"\n'
    project.commit(
        {"bench.sh": BENCH, "run.sh": f'#!/bin/sh\n{named}VALUES="$1.v" ./bench.sh "$1"'}
    )
    project.commit({"other": ""})
    project.configure(benchmarks={"suite": json_benchmark(command="./run.sh ${output}")})
    project.compare()
    assert project.verdicts() == {"long-<commit>": "unchanged", "short-<commit>": "unchanged"}


@pytest.mark.parametrize("command", ["sh -e new.sh ${output}", "./new.sh ${output} >/dev/null"])
def test_a_benchmark_whose_program_the_baseline_lacks_is_added(project, command):
    project.two_commits()
    project.commit({"new.sh": BENCH})
    project.configure(benchmarks={"suite": json_benchmark(command=command)})
    project.compare()
    assert project.verdicts() == {"a": "added", "b": "added"}


def test_an_unknown_unit_is_not_guessed_and_giving_its_direction_measures_nothing(project):
    project.two_commits("a 10 score\nr 10 req/s\n", "a 20 score\nr 5 req/s\n")
    project.configure()
    assert "'direction'" in project.compare().stdout
    assert project.verdicts() == {"a": "undecided", "r": "regressed"}
    launches = project.launches
    project.configure(benchmarks={"suite": json_benchmark(direction="higher")})
    project.compare()
    assert project.verdicts() == {"a": "improved", "r": "regressed"}
    assert project.launches == launches


def test_a_small_budget_gives_an_estimate_and_a_larger_one_continues(project):
    project.two_commits()
    project.configure(benchmarks={"suite": json_benchmark(budget="1ms")})
    done = project.compare("--fail-on-regression", status=4)
    assert project.verdicts() == {"a": "undecided", "b": "undecided"}
    assert project.cases()["a"]["change"] == 1
    assert "run again with --budget" in done.stdout
    project.compare()
    assert len(project.launches) == 4

    project.compare("--budget", "1m")
    assert project.verdicts() == {"a": "regressed", "b": "unchanged"}
    assert project.table.query("pair == 1").job.unique().tolist() == [1]
    assert project.comparison["launches"] == len(project.launches)


def test_a_filter_that_matches_nothing_is_an_error(project):
    project.two_commits()
    project.configure()
    assert "matches no case" in project.compare("--filter", "zzz", status=2).stdout


def test_no_secret_is_stored_or_shown(project):
    project.two_commits()
    leaky = json_benchmark(command="env; exit 1", env={"COPY_TOKEN": "${MY_TOKEN}"})
    project.configure(benchmarks={"quiet": json_benchmark(), "leaky": leaky})
    done = project.compare(
        "--env", "API_KEY=given-hunter2", env={"MY_TOKEN": "inherited-hunter2"}, status=3
    )
    files = [path for path in project.folder.rglob("*") if path.is_file()]
    assert "hunter2" not in done.stdout + done.stderr
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("baselin: main", "config.yaml:1: baselin: unknown key. Did you mean 'baseline'?"),
        ("baseline: mian", "config.yaml:1: baseline: unknown revision 'mian'"),
        ("source: nowhere", "config.yaml:1: source: there is no folder"),
        ("json: config", "config.yaml:1: json: cannot write"),
        ("verdict: {threshold: 9%, resolution: 2%}", "config.yaml:1: verdict.resolution: must be"),
        ("platforms: {a: {setup: exit 3}}", "config.yaml:1: platforms.a.setup: 'setup' stopped"),
        ("platforms: {a: {env: {X: '${NOPE}'}}}", "config.yaml:1: platforms.a.env.X: ${NOPE}"),
        ("#no-such-tool", "config.yaml:5: benchmarks.x.command: the program 'no-such-tool'"),
        ("#./x ${outptu}", "config.yaml:5: benchmarks.x.command: ${outptu} is neither"),
    ],
)
@pytest.mark.parametrize("command", [("abreast", "compare"), ("snakemake", "compare")])
def test_bad_input_stops_before_any_job(project, text, expected, command):
    project.two_commits()
    program = text[1:] if text.startswith("#") else "./bench.sh ${output}"
    config = f"{text}\nbenchmarks:\n  x:\n    harness: json\n    command: {program}\n"
    project.write({"config/config.yaml": config})
    assert expected in project.run(*command, status=2).stderr
    assert not (project.path / "results").exists()


def test_output_redirected_into_the_project_is_no_edit(project):
    old, _ = project.two_commits()
    project.configure()
    project.run("/bin/sh", "-c", '"$0" compare >table.txt', BIN / "abreast")
    assert project.comparison["baseline"]["commit"] == old
    project.compare()
    assert project.comparison["baseline"]["commit"] == old


def test_a_numeric_or_short_password_is_hidden_and_leaves_measurements_alone(project):
    project.two_commits("a 87654321 s\n", "a 87654321 s\n")
    leaky = json_benchmark(command='echo "logging in with $DB_PASSWORD"; exit 1')
    project.configure(benchmarks={"quiet": json_benchmark(), "leaky": leaky})
    done = project.compare("--env", "MY_PASSWORD=abc12", env={"DB_PASSWORD": "87654321"}, status=3)
    assert "logging in with ***" in done.stdout
    assert project.comparison["env"] == {"MY_PASSWORD": "***"}
    assert project.cases()["a"]["baseline"] == 87654321
