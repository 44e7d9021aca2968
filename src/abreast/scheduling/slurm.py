"""Slurm's commands. None of these needs an accounting database."""

import functools
import math
import os
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from abreast.errors import InputError
from abreast.machines import tools

UNLIMITED = 2**31
_PATIENCE = 120
_PASSING_TROUBLE = re.compile(
    r"unable to contact|timed out|temporarily|try again|\bconnect|zero bytes|standby", re.I
)
_LASTING_REASON = re.compile(
    r"PerJob|PerNode|QOSMin|NotAllowed|Invalid(Account|QOS)|PartitionTimeLimit|BadConstraints"
)
_CLIENT_SETTINGS = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT")
# With these sbatch would not return, give a job other ids, or keep errors out of its log.
_HARMFUL_DEFAULTS = ("SBATCH_WAIT", "SBATCH_ARRAY_INX", "SBATCH_ERROR")
# From Slurm 22.05 to 23.02, srun does not inherit it from the job.
_CPUS_FOR_SRUN = 'export SRUN_CPUS_PER_TASK="${SLURM_CPUS_PER_TASK:-1}"'


class SlurmError(Exception):
    """In Slurm's own words."""

    @property
    def is_queue_full(self) -> bool:
        return bool(re.search(r"(Max|Grp)Submit", str(self)))

    @property
    def may_pass(self) -> bool:
        return bool(_PASSING_TROUBLE.search(str(self)))


@dataclass(frozen=True)
class NodeKind:
    """A line of sinfo: alike nodes of a partition."""

    partition: str
    is_default: bool
    resources: str
    minutes: int
    cpus: int
    count: int

    def gpus(self, model: str | None = None) -> int:
        found = re.findall(r"(?:^|,)gpu:(?:([^:,(]+):)?(\d+)", self.resources)
        return sum(int(count) for own, count in found if model in (None, own))

    @property
    def gpu_models(self) -> list[str]:
        return re.findall(r"\bgpu:([^:,( ]+):", self.resources)


def nodes(partition: str | None) -> list[NodeKind]:
    names = partition.split(",") if partition else []
    return [n for n in all_nodes("--all") if n.partition in names or (n.is_default and not names)]


@functools.cache
def all_nodes(*options: str) -> list[NodeKind]:
    """Those that are up come first. Slurm queues jobs for the others."""
    for program in ("sbatch", "sinfo", "squeue", "scancel"):
        tools.require(program, os.environ, "Run this on the cluster's login node")
    try:
        lines = _ask("sinfo", "--noheader", "--exact", *options, "--format=%a|%P|%G|%l|%c|%D")
    except SlurmError as error:
        raise InputError(f"Slurm does not answer: {error}\nCheck it with 'sinfo'.") from None
    rows = [line.split("|") for line in lines if line.count("|") == 5]
    rows.sort(key=lambda row: row[0] != "up")
    return [
        NodeKind(name.rstrip("*"), "*" in name, offer, _minutes(limit), int(cpus), int(count))
        for _, name, offer, limit, cpus, count in rows
    ]


def submit(
    options: Sequence[str], script: str, name: str, log: Path, pass_fds: Sequence[int] = ()
) -> str:
    """Returns the job's id."""
    output = str(log).replace("%", "%%")
    options = [*options, f"--job-name={name}", f"--output={output}", "--open-mode=append"]
    script = f"#!/bin/sh\n{_CPUS_FOR_SRUN}\n{script}\n"
    # The site's own filter may print something first.
    *_, last = ["", *_ask("sbatch", "--parsable", *options, script=script, pass_fds=pass_fds)]
    if not (found := re.match(r"\d+", last)):
        raise SlurmError(f"sbatch gave no job id: {last}")
    return found[0]


def states(name: str) -> dict[str, tuple[str, str]]:
    """By id: the state of each job of that name that Slurm remembers, and the reason for it."""
    wanted = ("--all", "--states=all", f"--name={name}")
    lines = _ask("squeue", "--noheader", *wanted, "--format=%i|%T|%r")
    rows = (line.split("|", 2) for line in lines if line.count("|") >= 2)
    return {job: (state, reason) for job, state, reason in rows}


def has_ended(state: str) -> bool:
    failures = ("FAILED", "CANCELLED", "OUT_OF_MEMORY", "DEADLINE", "BOOT_FAIL", "NODE_FAIL")
    return state in ("COMPLETED", "TIMEOUT", "PREEMPTED", "LOST", *failures)


def can_never_start(reason: str) -> bool:
    """A job waits for this reason because of what it asks, not because of other jobs."""
    return bool(_LASTING_REASON.search(reason))


def cancel_pending(*jobs: str) -> None:
    """If it fails, they start, find nothing to do and end."""
    with suppress(SlurmError):
        _ask("scancel", "--quiet", "--state=PENDING", *jobs)


def requeue(job: str) -> None:
    _ask("scontrol", "requeue", job)


def seconds_left(job: str) -> float:
    """Infinite if Slurm does not say."""
    try:
        *_, last = ["", *_ask("squeue", "--noheader", f"--jobs={job}", "--format=%L", patience=5)]
    except SlurmError:
        return math.inf
    return _seconds(last)


def leave_allocation() -> None:
    """Jobs that are submitted from within a job would take its settings for their own."""
    if "SLURM_JOB_ID" in os.environ:
        for name in [name for name in os.environ if name.startswith(("SLURM_", "SLURMD_"))]:
            if name not in _CLIENT_SETTINGS:
                del os.environ[name]


def plain_environment() -> dict[str, str]:
    """The user's defaults for these commands could hide jobs or nodes, or ask for confirmation."""
    hiding = ("SQUEUE_", "SCANCEL_", "SINFO_")
    env = {k: v for k, v in os.environ.items() if not k.startswith(hiding)}
    # Jobs must be looked for on the cluster that sbatch sends them to.
    cluster = env.get("SBATCH_CLUSTERS")
    return {"SLURM_CLUSTERS": cluster, **env} if cluster else env


def _environment_for_jobs() -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if k not in _HARMFUL_DEFAULTS}


def _ask(
    *argv: str, script: str = "", pass_fds: Sequence[int] = (), patience: float = _PATIENCE
) -> list[str]:
    try:
        done = subprocess.run(
            argv,
            input=script,
            env=_environment_for_jobs() if argv[0] == "sbatch" else plain_environment(),
            pass_fds=pass_fds,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=patience,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = error.strerror if isinstance(error, OSError) else "timed out"
        raise SlurmError(f"{argv[0]}: {reason}") from None
    if done.returncode:
        raise SlurmError(done.stderr.strip() or f"{argv[0]} exited with status {done.returncode}")
    return done.stdout.splitlines()


def _seconds(text: str) -> float:
    if match := re.fullmatch(r"(?:(?:(\d+)-)?(\d+):)?(\d+):(\d+)", text.strip()):
        days, hours, minutes, seconds = (int(number or 0) for number in match.groups())
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    return math.inf


def _minutes(text: str) -> int:
    return int(min(UNLIMITED, _seconds(text) / 60))
