"""What each job asks of Slurm. Builds go to a CPU partition, and GPUs only measure."""

import functools
import math
import os
import re
import shlex
import subprocess
from collections.abc import Sequence

from abreast.builds import stages
from abreast.builds.task import BuildTask
from abreast.errors import InputError, did_you_mean
from abreast.machines import tools
from abreast.machines.platform import ResolvedPlatform
from abreast.measuring.loop import MOST_TIMEOUTS
from abreast.measuring.task import MeasureTask

Resources = dict[str, str | int | None]
_SPARE_SECONDS = 300
_BUILD_MINUTES = 120


def build_resources(task: BuildTask, cpu_partition: str | None) -> Resources:
    """For configuring and again for building, which share a job and so add up."""
    partition = task.platform.settings.slurm.build_partition or cpu_partition
    return {
        "slurm_partition": partition,
        "runtime": min(_BUILD_MINUTES, _time_limit(partition)) // 2,
    }


def run_resources(pack: Sequence[MeasureTask], cpu_partition: str | None) -> Resources:
    platform = pack[0].subject.platform
    slurm, gpu = platform.settings.slurm, platform.settings.gpu
    if all(any(map(stages.has_failed, task.builds.values())) for task in pack):
        # The job will only record that failure, which is not worth queueing for a GPU.
        return {"slurm_partition": slurm.build_partition, "runtime": _SPARE_SECONDS // 60}
    seconds = sum(task.budget + MOST_TIMEOUTS * task.timeout for task in pack) + _SPARE_SECONDS
    partition = slurm.partition or (_gpu_partition(platform) if gpu else cpu_partition)
    return {
        "slurm_partition": partition,
        "runtime": min(math.ceil(seconds / 60), _time_limit(partition)),
        "gpu": gpu.count if gpu else None,
        "gpu_model": slurm.gpu_model if gpu else None,
        "constraint": slurm.constraint,
        # The executor pastes this into a shell command.
        "slurm_extra": shlex.join(shlex.split(slurm.extra)) if slurm.extra else None,
    }


def check(platform: ResolvedPlatform) -> None:
    """Refuses, before any job is queued, what the cluster does not have."""
    slurm = platform.settings.slurm
    known = {name.rstrip("*") for name, _, _ in _partitions()}
    for named in filter(None, (slurm.partition, slurm.build_partition)):
        for name in named.split(","):
            if name not in known:
                advice = did_you_mean(name, sorted(known))
                raise InputError(f"Slurm has no partition '{name}'. {advice}", name)
    if platform.settings.gpu and not slurm.partition:
        _gpu_partition(platform)


def _gpu_partition(platform: ResolvedPlatform) -> str:
    model = platform.settings.slurm.gpu_model
    wanted = rf"(^|,)gpu:{re.escape(model)}:" if model else r"(^|,)gpu:"
    for name, resources, _ in _partitions():
        if re.search(wanted, resources):
            return name.rstrip("*")
    raise InputError(
        f"no Slurm partition offers {f'the GPU model {model}' if model else 'GPUs'}. "
        "See 'sinfo -o \"%P %G\"', and correct the platform's 'slurm' settings.",
        model or "",
    )


def _time_limit(partition: str | None) -> int:
    """In minutes. A job that asks for more than this would wait for ever."""
    for name, _, limit in _partitions():
        is_it = name.rstrip("*") == partition if partition else name.endswith("*")
        if is_it and (match := re.fullmatch(r"(?:(?:(\d+)-)?(\d+):)?(\d+):\d+", limit)):
            days, hours, minutes = (int(number or 0) for number in match.groups())
            return (days * 24 + hours) * 60 + minutes
    return 2**31


@functools.cache
def _partitions() -> list[list[str]]:
    """Name, generic resources and time limit of each partition that is up."""
    for program in ("sbatch", "sinfo"):
        tools.require(program, os.environ, "Run this on the cluster's login node")
    answer = subprocess.run(
        ["sinfo", "--noheader", "--format=%a|%P|%G|%l"], capture_output=True, text=True
    )
    if answer.returncode:
        raise InputError(f"Slurm does not answer: {answer.stderr.strip()}\nCheck it with 'sinfo'.")
    rows = (line.split("|") for line in answer.stdout.splitlines())
    return [row[1:] for row in rows if row[0] == "up"]
