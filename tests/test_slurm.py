"""On a real Slurm, which these tests share."""

import json
import os
import shutil
import sys

import clusters
import pytest
from clusters import PROFILE, WHERE
from support import BENCH, ROOT, finish, json_benchmark, need_program, wait_until

pytestmark = pytest.mark.xdist_group("slurm")


@pytest.fixture(scope="module")
def cluster():
    with clusters.started() as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def _on_the_cluster(project, cluster):
    project.env |= cluster.env


def test_the_documented_command_runs_the_example_from_a_copy_of_the_repository(project, cluster):
    need_program("cmake")
    for name in ("config", "examples", "profiles", "workflow"):
        shutil.copytree(ROOT / name, project.path / name)
    for name in ("Snakefile", "slurm"):
        shutil.copy(ROOT / name, project.path, follow_symlinks=False)
    assert "1 improved" in project.snakemake(*PROFILE, "compare").stdout
    assert project.verdicts()["count_words"] == "regressed"
    assert cluster.jobs(project) == [("cpu", "build"), ("cpu", "build"), ("cpu", "run")]
    project.snakemake(*PROFILE, "compare")
    assert len(cluster.jobs(project)) == 3


def test_only_a_gpu_platforms_measuring_goes_to_the_gpu_partition(project, cluster):
    project.two_commits()
    project.configure(
        platforms={"host": {}, "card": {"gpu": {"count": "2"}, "slurm": {"gpu_model": "mi250"}}},
        builds={
            "lib": {"shell": f'echo "{WHERE}" >>"$BUILD_LOG"'},
            "broken": {"shell": "exit 1"},
        },
        benchmarks={
            "suite": json_benchmark(build="lib", command=f'MODE="{WHERE}" ./bench.sh ${{output}}'),
            "unbuilt": json_benchmark(build="broken", platforms=["card"]),
        },
    )
    # An interpreter with a space in its path, as in a clone under "My Documents".
    (project.folder / "my venv").symlink_to(sys.prefix)
    python = project.folder / "my venv/bin/python"
    project.run(
        python, "-c", "from abreast.cli.main import app; app()", "compare", *PROFILE, status=3
    )

    assert set(project.builds) == {"cpu:c1:"}
    assert {place for _, place in project.launches} == {"cpu:c1:", "gpu:g2:0,1"}
    assert len(project.launches) == project.comparison["launches"]
    assert [job for job in cluster.jobs(project) if job[0] == "gpu"] == [("gpu", "run")]
    assert {rule for _, rule in cluster.jobs(project)} == {"build", "run"}
    verdicts = project.verdicts("platform", "benchmark", "case")
    assert verdicts["host/suite/a"] == verdicts["card/suite/a"] == "regressed"
    assert verdicts["card/unbuilt/*"] == "failed"


def test_a_renamed_module_runs_beside_local_rules(project, cluster):
    project.two_commits()
    project.configure(
        baseline="HEAD~1",
        builds={"lib": {"shell": 'echo built >>"$BUILD_LOG"'}},
        benchmarks={"suite": json_benchmark(build="lib")},
    )
    manual = (ROOT / "docs/commands.md").read_text()
    snakefile = manual.rpartition("```python\n")[2].partition("```")[0]
    project.write({"Snakefile": snakefile.replace("localrule: True", "")})
    refused = project.snakemake(*clusters.BUNDLED_PROFILE, status=2)
    assert "Rule publish cannot go to Slurm" in refused.stderr
    project.write({"Snakefile": snakefile})
    project.snakemake(*clusters.BUNDLED_PROFILE)
    assert "1 regressed" in (project.path / "speed.md").read_text()
    assert project.builds == ["built"] * 2


def test_queued_jobs_ignore_a_moved_branch_and_a_broken_config(project, cluster):
    _, new = project.two_commits()
    project.configure(candidate="main")
    cluster.run("scontrol", "update", "NodeName=c1", "State=DRAIN", "Reason=test")
    arguments = ("--profile", ROOT / "slurm", "--configfile", "config/config.yaml", "--", "compare")
    with project.start("snakemake", *arguments) as process:
        try:
            wait_until(lambda: cluster.jobs(project))
            project.commit({"values": "a 1\nb 1\n", "config/config.yaml": "[broken"})
        finally:
            cluster.run("scontrol", "update", "NodeName=c1", "State=RESUME")
        _, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    assert project.comparison["candidate"]["commit"] == new
    assert project.verdicts() == {"a": "regressed", "b": "unchanged"}


@pytest.mark.parametrize(
    ("slurm", "expected"),
    [
        ({"partition": "gpus"}, "Did you mean 'gpu'?"),
        ({"gpu_model": "h100"}, "GPU model h100"),
        ({"cpus": "64"}, "at most 4 CPUs"),
    ],
)
def test_what_the_cluster_lacks_is_refused_before_any_job(project, cluster, slurm, expected):
    project.two_commits()
    project.configure(platforms={"card": {"gpu": {}, "slurm": slurm}})
    assert expected in project.compare(*PROFILE, status=2).stderr
    assert cluster.jobs(project) == []


def test_the_manuals_site_profile_layers_over_the_bundled_one(project, cluster):
    project.two_commits()
    manual = (ROOT / "docs/slurm.md").read_text()
    profile = manual.partition("# path/to/site/config.yaml\n")[2].partition("```")[0]
    (project.folder / "site").mkdir()
    adapted = profile.replace("batch", "gpu").replace("32", "3").replace("240", "7")
    (project.folder / "site/config.yaml").write_text(adapted)
    asked = 'squeue -h -j "$SLURM_JOB_ID" -o "%P %m %C %l"'
    project.configure(
        builds={"lib": {"shell": f'{asked} >>"$BUILD_LOG"'}},
        benchmarks={"suite": json_benchmark(build="lib")},
    )
    project.compare("HEAD", *PROFILE, "--profile", project.folder / "site")
    assert project.builds == ["gpu 4000M 3 1:07:00"]
    assert cluster.jobs(project) == [("gpu", "build"), ("gpu", "run")]


def test_auto_asks_a_gpu_node_once_and_a_dependency_is_a_job_of_its_own(project, cluster, nvml):
    project.two_commits()
    note = 'echo "${arch} $SLURM_JOB_PARTITION" >>"$BUILD_LOG"'

    def configure(**slurm):
        project.configure(
            platforms={"gpu": {"gpu": {}, "slurm": slurm}},
            builds={"dep": {"source": ".", "shell": note}, "b": {"needs": "dep", "shell": note}},
            benchmarks={"suite": json_benchmark(build="b")},
        )

    project.env |= nvml
    configure()
    assert "several GPU models: a100, mi250" in project.compare(*PROFILE, status=2).stderr
    configure(gpu_model="a100")
    assert "first asks Slurm" in project.snakemake("--profile", ROOT / "slurm", "--dry-run").stderr
    assert "Asking a node of gpu" in project.compare(*PROFILE).stderr
    assert project.builds == ["80 cpu"] * 3
    assert project.verdicts()["a"] == "regressed"
    details = project.comparison["results"][0]["machine"]["details"]
    assert details["slurm"]["SLURMD_NODENAME"] == "g1"
    assert "Asking" not in project.compare(*PROFILE).stderr
    changed = project.compare(*PROFILE, env={"FAKE_GPUS": "H100:90"}, status=3)
    assert "built for 80, but this machine's GPU is 90" in changed.stdout


def test_a_benchmark_that_need_not_be_measured_takes_no_gpu(project, cluster):
    project.two_commits()
    project.configure(
        platforms={"gpu": {"gpu": {}}},
        builds={"b": {"shell": "cp /bin/true ${build}/bench"}},
        benchmarks={
            "suite": json_benchmark(build="b", command="${build}/bench", self_contained=True)
        },
    )
    project.compare(*PROFILE)
    assert project.verdicts() == {"*": "unchanged"}
    assert {partition for partition, _ in cluster.jobs(project)} == {"cpu"}


def variants(count, **settings):
    command = f'MODE="{WHERE}:$SLURM_JOB_ID" ./bench.sh ${{output}}'
    axis = {f"v{n}": {"env": {"N": n}} for n in range(count)}
    return {"suite": json_benchmark(command=command, variants={"n": axis}, **settings)}


A100 = {"card": {"gpu": {}, "slurm": {"gpu_model": "a100"}}}


def test_the_first_job_to_start_does_the_work_of_those_still_queued(project, cluster):
    project.two_commits()
    project.configure(platforms=A100, benchmarks=variants(6))
    blocker = cluster.occupy("--partition=gpu", "--gpus=a100:1")
    try:
        project.compare(*PROFILE)
    finally:
        cluster.run("scancel", blocker)
    assert len({place for _, place in project.launches}) == 1
    assert [*project.verdicts("variant", "case").values()].count("regressed") == 6
    wait_until(cluster.is_idle)
    assert sorted(cluster.queue("%T", project=project)) == ["CANCELLED", "COMPLETED"]


def test_a_plan_spends_nothing_learns_from_durations_and_repacking_keeps_results(project, cluster):
    project.two_commits()
    project.configure(platforms=A100, benchmarks=variants(4))

    def plan(*args):
        return " ".join(project.run("abreast", "plan", *PROFILE, *args).stdout.split())

    shown = plan()
    assert "results 4 to measure, 0 stored" in shown
    assert shown.count("measure 2 results (card) 4 min gpu 1 a100 GPU, 2 CPUs 20 min") == 2
    assert "GPU time: about 8.0 min" in shown
    assert not cluster.jobs(project)
    assert not (project.path / "results").exists()

    project.compare(*PROFILE)
    assert cluster.jobs(project) == [("gpu", "run")] * 2
    assert "1 a100 GPU, 2 CPUs 3 min" in plan("HEAD")
    assert "guessed" not in plan("HEAD")
    site = {"jobs": 1, "time_limit": "7m", "queue_wait": "1h", "qos": "x", "account": "y"}
    project.configure(
        platforms={"card": {"gpu": {}, "slurm": {"gpu_model": "a100", **site}}},
        benchmarks=variants(4),
    )
    assert "results 0 to measure, 4 stored" in plan()
    project.configure(platforms=A100, slurm={"constraint": "nvidia"}, benchmarks=variants(4))
    assert "results 4 to measure, 0 stored" in plan()


def test_thousands_of_results_take_tens_of_jobs_within_the_time_limit(project, cluster):
    project.two_commits()
    card = {"matrix": {"n": [*range(10)]}, **A100["card"]}
    project.configure(platforms={"card": card}, benchmarks=variants(200))
    rows = [row.split() for row in project.run("abreast", "plan", *PROFILE).stdout.splitlines()]
    packs = [row for row in rows if row[:1] == ["measure"]]
    assert 10 <= len(packs) <= 32
    assert sum(int(row[1]) for row in packs) == 2000
    assert max(int(row[-2]) for row in packs) <= 240


def test_comparisons_side_by_side_build_and_measure_what_they_share_once(project, cluster):
    project.two_commits()
    project.commit({"side": "newer"})
    project.configure(
        platforms=A100,
        builds={"lib": {"shell": 'echo "$(cat side)" >>"$BUILD_LOG"; sleep 1'}},
        benchmarks={"suite": json_benchmark(build="lib")},
    )
    # The third has a folder of its own under results/, but the second's launches.
    questions = (["HEAD~1"], ["HEAD"], ["HEAD", "--platform=card"])
    runs = [project.start("abreast", "compare", *PROFILE, "HEAD~2", *rest) for rest in questions]
    assert all(finish(run)[0].startswith("Slower") for run in runs)
    assert sorted(project.builds) == ["new", "newer", "old"]
    assert len(project.launches) == 2 * 16


def test_a_benchmark_asks_for_gpus_a_whole_node_or_ranks(project, cluster):
    project.two_commits()
    rank = 'MODE="$SLURM_PROCID@$SLURMD_NODENAME:$SRUN_CPUS_PER_TASK"'
    rank += " ./bench.sh ${output}.$SLURM_PROCID"
    rank += '; [ "$SLURM_PROCID" != 0 ] || mv ${output}.0 ${output}'
    mpi = {"ranks": 2, "nodes": 2, "launcher": "srun --ntasks=${ranks}"}
    project.configure(
        platforms={"card": {"gpu": {}}},
        benchmarks={
            "two": json_benchmark(
                gpus=2, command='MODE="$CUDA_VISIBLE_DEVICES" ./bench.sh ${output}'
            ),
            "whole": json_benchmark(exclusive=True, env={"MODE": "whole"}),
            "ranks": json_benchmark(mpi=mpi, command=rank),
        },
    )
    project.compare(*PROFILE)
    assert {mode for _, mode in project.launches} == {"0,1", "whole", "0@g1:2", "1@g2:2"}
    assert sorted(cluster.queue("%D %C %m", project=project)) == ["1 2 2000M", "1 4 0", "2 4 2000M"]
    assert [*project.verdicts("benchmark", "case").values()].count("regressed") == 3


def test_the_sites_options_come_from_its_profile_and_the_config(project, cluster):
    project.two_commits()
    (project.folder / "site").mkdir()
    resources = "default-resources: {slurm_account: site, slurm_extra: \"'--nice=7'\"}"
    (project.folder / "site/config.yaml").write_text(resources)
    own = {"account": "lab", "reservation": "ours", "constraint": "amd", "extra": "--mem=3G"}
    project.configure(platforms={"cpu": {}, "card": {"gpu": {}, "slurm": own}})
    booking = "ReservationName=ours StartTime=now Duration=5 Users=root Nodes=g2 Flags=IGNORE_JOBS"
    cluster.run("scontrol", "create", *booking.split())
    try:
        project.compare(*PROFILE, "--profile", project.folder / "site")
        assert sorted(cluster.queue("%a %v %f %y %m", project=project)) == [
            "lab ours amd 7 3G",
            "site (null) (null) 7 2000M",
        ]
    finally:
        wait_until(cluster.is_idle)
        cluster.run("scontrol", "delete", "ReservationName=ours")


def test_the_users_defaults_for_slurm_and_a_profiles_gpu_model_mislead_no_job(project, cluster):
    project.two_commits()
    (project.folder / "site").mkdir()
    profile = "default-resources: {gpu_model: a100}\nset-resources: {compile_build: {mem_mb: 3000}}"
    (project.folder / "site/config.yaml").write_text(profile)
    project.configure(
        platforms={"cpu": {}, "card": {"gpu": {}}},
        builds={"lib": {"shell": f'echo "{WHERE}" >>"$BUILD_LOG"'}},
        benchmarks={"suite": json_benchmark(build="lib")},
    )
    defaults = {"SINFO_PARTITION": "cpu", "SBATCH_WAIT": "1", "SBATCH_ARRAY_INX": "1-2"}
    project.compare("HEAD", *PROFILE, "--profile", project.folder / "site", env=defaults)
    assert {*project.builds} == {"cpu:c1:"}
    assert {*cluster.queue("%P %m %K", project=project)} == {
        "cpu 3000M N/A",
        "cpu 2000M N/A",
        "gpu 2000M N/A",
    }
    shown = project.run("abreast", "plan", *PROFILE, env={"SBATCH_PARTITION": "gpus"}, status=2)
    assert "no partition 'gpus'" in shown.stderr


def test_a_limit_on_submitted_jobs_is_waited_out_and_a_lost_reply_leaves_no_job(project, cluster):
    project.commit({"bench.sh": BENCH + "sleep 0.2", "values": "a 1"})
    project.configure(platforms=A100, slurm={"queue_wait": "6s"}, benchmarks=variants(2))
    sbatch = f"""#!/bin/sh
        echo >>"$BUILD_LOG"
        case $(wc -l <"$BUILD_LOG") in
        1) {shutil.which("sbatch")} "$@" --hold; echo Socket timed out >&2; exit 1;;
        2) exec {shutil.which("sbatch")} "$@";;
        esac
        echo QOSMaxSubmitJobPerUserLimit >&2; exit 1"""
    (project.folder / "sbatch").write_text(sbatch)
    (project.folder / "sbatch").chmod(0o755)
    project.compare("HEAD", *PROFILE, env={"PATH": f"{project.folder}:{os.environ['PATH']}"})
    assert {*project.verdicts("variant").values()} == {"unchanged"}
    wait_until(cluster.is_idle, seconds=10)


def test_the_doctor_tries_each_kind_of_job_and_shows_slurms_own_error(project, cluster, nvml):
    project.two_commits()
    gone = '[ -z "$SLURM_JOB_ID" ] || { echo no such module >&2; exit 1; }'
    project.configure(
        platforms={
            "good": {"gpu": {"arch": "80"}, "slurm": {"gpu_model": "a100"}},
            "refused": {"slurm": {"constraint": "quantum"}},
            "bare": {"setup": gone},
        },
        builds={"lib": {"shell": ":"}},
        benchmarks={"suite": json_benchmark(build="lib")},
    )
    good = project.run("abreast", "doctor", *PROFILE, "--platform=good", env=nvml).stdout
    assert "gpu (1 a100 GPU, 2 CPUs), on g1: GPU architecture 80" in good
    assert "cpu (4 CPUs), on c1" in good
    bad = project.run("abreast", "doctor", *PROFILE, status=3).stdout
    for finding in ("Invalid feature specification", "no such module", "no cuda GPU shows"):
        assert finding in bad
    assert project.git("status", "--porcelain") == "?? config/"


def test_a_submitted_comparison_outlives_the_login_and_keeps_its_question(project, cluster):
    _, new = project.two_commits()
    project.configure(
        candidate="main",
        builds={"lib": {"shell": ":"}},
        benchmarks={"suite": json_benchmark(build="lib")},
    )
    with cluster.drained("c1"):
        options = ("--submit", "--env=MODE=kept", "--json=out.json", "--fail-on-regression")
        assert "Submitted as Slurm job" in project.compare(*PROFILE, *options).stdout
        assert "is pending" in project.status()
        assert "already under way" in project.compare(*PROFILE, *options, status=2).stderr
        project.commit({"values": "a 1\nb 1\n", "config/config.yaml": "[broken"})
    wait_until(lambda: "finished, with exit status 1" in project.status())
    assert "Slower: 1 regressed, 1 unchanged" in project.status()
    assert json.loads((project.path / "out.json").read_text())["candidate"]["commit"] == new
    assert {mode for _, mode in project.launches} == {"kept"}
    wait_until(cluster.is_idle)
    assert not [*project.store.glob("plans/*")]
