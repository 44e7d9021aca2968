"""On a real Slurm, which these tests start on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import BENCH, ROOT, json_benchmark, lines, need, need_program, wait_until

pytestmark = pytest.mark.xdist_group("slurm")

SCRIPT = Path(__file__).with_name("local-slurm.sh")
PROFILE = ("--profile", "slurm")
WHERE = "$SLURM_JOB_PARTITION:$SLURMD_NODENAME:$CUDA_VISIBLE_DEVICES"


def free_ports(count):
    for first in range(17000, 30000, count):
        try:
            for port in range(first, first + count):
                socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        return first
    raise AssertionError("no free ports")


class Cluster:
    def __init__(self, folder):
        self._settings = {"LOCAL_SLURM_DIR": folder, "LOCAL_SLURM_PORT": str(free_ports(6))}
        self.env = {
            "SLURM_CONF": f"{folder}/etc/slurm.conf",
            "PATH": f"{folder}/bin:{os.environ['PATH']}",
        }

    def control(self, action):
        env = os.environ | self._settings
        return subprocess.run(["bash", SCRIPT, action], env=env, capture_output=True, text=True)

    def run(self, *argv):
        return subprocess.check_output(argv, env=os.environ | self.env, text=True).splitlines()

    def jobs(self, project):
        """The partition and rule of each job that the project submitted."""
        rows = (row.split("|") for row in self.run("squeue", "-ht", "all", "-o", "%Z|%P|%k"))
        return sorted(
            (partition, "run" if "run_pack" in rule else "build" if "build" in rule else rule)
            for folder, partition, rule in rows
            if folder == str(project.path)
        )


@pytest.fixture(scope="module")
def cluster():
    need(shutil.which("slurmctld", path=f"{os.environ['PATH']}:/usr/sbin"), "Slurm's daemons")
    # Not under tmp_path, which is too long for Unix sockets.
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        cluster = Cluster(folder)
        try:
            started = cluster.control("start")
            need(started.returncode == 0, f"a Slurm that starts: {started.stderr}")
            yield cluster
        finally:
            cluster.control("stop")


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


def test_a_cancelled_job_ends_the_command_and_the_next_one_continues(project, cluster):
    project.commit({"bench.sh": BENCH + "sleep 0.2\n", "values": "a 1\n"})
    project.configure(baseline="HEAD")
    with project.start("abreast", "compare", *PROFILE) as process:
        wait_until(lambda: len(lines(project.launch_log)) >= 5)
        cluster.run("scancel", *cluster.run("squeue", "-h", "-o", "%A"))
        _, errors = process.communicate(timeout=120)
    assert process.returncode == 3
    assert "CANCELLED" in errors
    project.compare(*PROFILE)
    assert project.verdicts() == {"a": "unchanged"}
    assert set(project.table.dropna(subset="pair").job) == {1, 2}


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
        builds={"lib": {"shell": f'SLURM_CONF={cluster.env["SLURM_CONF"]} {asked} >>"$BUILD_LOG"'}},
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
