"""A real Slurm, started on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support import ROOT, need

SCRIPT = Path(__file__).with_name("local-slurm.sh")
PROFILE = ("--profile", "slurm")
BUNDLED_PROFILE = ("--profile", ROOT / "slurm")
WHERE = "$SLURM_JOB_PARTITION:$SLURMD_NODENAME:$CUDA_VISIBLE_DEVICES"


def free_ports(count):
    # Workers that look at the same moment must not find the same ones.
    lowest = 17000 + 1000 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    for first in range(lowest, lowest + 1000 - count, count):
        try:
            for port in range(first, first + count):
                socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        return first
    raise AssertionError("no free ports")


class Cluster:
    def __init__(self, folder, more_config, has_accounting):
        self._settings = {
            "LOCAL_SLURM_DIR": folder,
            "LOCAL_SLURM_PORT": str(free_ports(6)),
            "LOCAL_SLURM_DBD": str(int(has_accounting)),
            "LOCAL_SLURM_MORE": more_config,
        }
        self.env = {"SLURM_CONF": f"{folder}/etc/slurm.conf"}

    def control(self, action):
        env = os.environ | self._settings
        return subprocess.run(["bash", SCRIPT, action], env=env, capture_output=True, text=True)

    def run(self, *argv):
        return subprocess.check_output(argv, env=os.environ | self.env, text=True).splitlines()

    def queue(self, fields, states="all", project=None):
        """Those of squeue's format, for each job in the order of submission."""
        rows = self.run("squeue", "-h", "-t", states, "-S", "i", "-o", f"%Z|{fields}")
        split = (row.split("|", 1) for row in rows)
        return [rest for folder, rest in split if not project or folder == str(project.path)]

    def jobs(self, project):
        """The partition and kind of each job that the project submitted."""
        rows = (row.split("|") for row in self.queue("%P|%k", project=project))
        kinds = {"measure": "run", "trial": "trial"}
        return sorted(
            (partition, next((k for word, k in kinds.items() if name.startswith(word)), "build"))
            for partition, name in rows
        )

    def is_idle(self):
        return not self.run("squeue", "-h")

    def occupy(self, *options):
        """Someone else's job."""
        argv = ("sbatch", "--parsable", "--chdir=/", "--output=/dev/null", "--wrap=sleep 600")
        return self.run(*argv, *options)[0]

    @contextmanager
    def drained(self, node):
        self.run("scontrol", "update", f"NodeName={node}", "State=DRAIN", "Reason=test")
        try:
            yield
        finally:
            self.run("scontrol", "update", f"NodeName={node}", "State=RESUME")


@contextmanager
def started(more_config="", has_accounting=False):
    for daemon in ("slurmctld", *(["slurmdbd", "mariadbd"] if has_accounting else [])):
        need(shutil.which(daemon, path=f"{os.environ['PATH']}:/usr/sbin"), daemon)
    # Not under tmp_path, which is too long for Unix sockets.
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        cluster = Cluster(folder, more_config, has_accounting)
        try:
            done = cluster.control("start")
            need(done.returncode == 0, f"a Slurm that starts: {done.stderr}")
            yield cluster
        finally:
            cluster.control("stop")
