"""What each job asks of Slurm. Builds go to a CPU partition, and GPUs only measure."""

import functools
import math
import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from abreast.builds.task import BuildTask
from abreast.errors import InputError, did_you_mean
from abreast.machines import tools
from abreast.machines.platform import ResolvedPlatform
from abreast.measuring.loop import MOST_TIMEOUTS
from abreast.measuring.survey import launches_nothing
from abreast.measuring.task import MeasureTask

Resources = dict[str, str | int | None]
_SPARE_SECONDS = 300
_BUILD_MINUTES = 120
_BUILD_CPUS = 4
_UNLIMITED = 2**31


@dataclass(frozen=True)
class _NodeKind:
    """A line of sinfo: alike nodes of a partition that is up."""

    partition: str
    is_default: bool
    resources: str
    minutes: int
    cpus: int


def build_resources(task: BuildTask, cpu_partition: str | None) -> Resources:
    """For configuring and again for building, which share a job and so add up."""
    partition = _build_partition(task.platform, cpu_partition)
    return {
        "slurm_partition": partition,
        "runtime": min(_BUILD_MINUTES, _time_limit(partition)) // 2,
    }


def run_resources(pack: Sequence[MeasureTask], cpu_partition: str | None) -> Resources:
    platform = pack[0].subject.platform
    slurm, gpu = platform.settings.slurm, platform.settings.gpu
    if gpu and all(map(launches_nothing, pack)):
        # The job will only record why, which is not worth queueing for a GPU.
        return {
            "slurm_partition": _build_partition(platform, cpu_partition),
            "runtime": _SPARE_SECONDS // 60,
        }
    seconds = sum(task.budget + MOST_TIMEOUTS * task.timeout for task in pack) + _SPARE_SECONDS
    partition = _run_partition(platform, cpu_partition)
    return {
        "slurm_partition": partition,
        "runtime": min(math.ceil(seconds / 60), _time_limit(partition)),
        "gpu": gpu.count if gpu else None,
        "gpu_model": slurm.gpu_model if gpu else None,
        "constraint": slurm.constraint,
        # The executor pastes this into a shell command.
        "slurm_extra": shlex.join(shlex.split(slurm.extra)) if slurm.extra else None,
    }


def build_cpus(task: BuildTask, cpu_partition: str | None) -> int:
    nodes = _nodes(_build_partition(task.platform, cpu_partition))
    return min(_BUILD_CPUS, max((node.cpus for node in nodes), default=_BUILD_CPUS))


def check(platform: ResolvedPlatform, cpu_partition: str | None) -> None:
    """Refuses, before any job is queued, what the cluster does not have."""
    slurm = platform.settings.slurm
    known = sorted({node.partition for node in _all_nodes()})
    for name in filter(None, f"{slurm.partition or ''},{slurm.build_partition or ''}".split(",")):
        if name not in known:
            raise InputError(f"Slurm has no partition '{name}'. {did_you_mean(name, known)}", name)
    nodes = _nodes(_run_partition(platform, cpu_partition))
    if nodes and slurm.cpus > (most := max(node.cpus for node in nodes)):
        raise InputError(
            f"the nodes of {nodes[0].partition} have at most {most} CPUs. Lower 'slurm.cpus'.",
            str(slurm.cpus),
        )


def gpu_offer(platform: ResolvedPlatform) -> tuple[str | None, list[str]]:
    """The partition that measures, and the GPU models that it names."""
    partition = _run_partition(platform, None)
    offers = " ".join(node.resources for node in _nodes(partition))
    return partition, sorted(set(re.findall(r"\bgpu:([^:,( ]+):", offers)))


def _build_partition(platform: ResolvedPlatform, cpu_partition: str | None) -> str | None:
    return platform.settings.slurm.build_partition or cpu_partition


def _run_partition(platform: ResolvedPlatform, cpu_partition: str | None) -> str | None:
    slurm = platform.settings.slurm
    if slurm.partition or not platform.settings.gpu:
        return slurm.partition or cpu_partition
    model = slurm.gpu_model
    wanted = rf"(^|,)gpu:{re.escape(model)}:" if model else r"(^|,)gpu:"
    for node in _all_nodes():
        if re.search(wanted, node.resources):
            return node.partition
    raise InputError(
        f"no Slurm partition offers {f'the GPU model {model}' if model else 'GPUs'}. "
        "See 'sinfo -o \"%P %G\"', and correct the platform's 'slurm' settings.",
        model or "",
    )


def _time_limit(partition: str | None) -> int:
    """In minutes. A job that asks for more than this would wait for ever."""
    return max((node.minutes for node in _nodes(partition)), default=_UNLIMITED)


def _nodes(partition: str | None) -> list[_NodeKind]:
    names = partition.split(",") if partition else []
    return [n for n in _all_nodes() if n.partition in names or (n.is_default and not names)]


@functools.cache
def _all_nodes() -> list[_NodeKind]:
    for program in ("sbatch", "sinfo"):
        tools.require(program, os.environ, "Run this on the cluster's login node")
    answer = subprocess.run(
        ["sinfo", "--noheader", "--exact", "--format=%a|%P|%G|%l|%c"],
        capture_output=True,
        text=True,
    )
    if answer.returncode:
        raise InputError(f"Slurm does not answer: {answer.stderr.strip()}\nCheck it with 'sinfo'.")
    rows = (line.split("|") for line in answer.stdout.splitlines() if line.startswith("up|"))
    return [
        _NodeKind(name.rstrip("*"), name.endswith("*"), resources, _minutes(limit), int(cpus))
        for _, name, resources, limit, cpus in rows
    ]


def _minutes(limit: str) -> int:
    if match := re.fullmatch(r"(?:(?:(\d+)-)?(\d+):)?(\d+):\d+", limit):
        days, hours, minutes = (int(number or 0) for number in match.groups())
        return (days * 24 + hours) * 60 + minutes
    return _UNLIMITED
