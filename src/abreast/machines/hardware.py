"""What the machine that measures is made of."""

import os
import platform
import re
import socket
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from abreast.machines import gpus

_SLURM_FACTS = ("SLURM_CLUSTER_NAME", "SLURM_JOB_PARTITION", "SLURMD_NODENAME", "SLURM_JOB_GPUS")


@dataclass(frozen=True)
class Machine:
    host: str
    cpu: str
    cores: int
    gpus: dict[str, str] = field(default_factory=dict)
    """Models by UUID."""
    visible_gpus: str | None = None
    slurm_job: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    """For people; nothing is decided by them."""

    @property
    def hardware(self) -> str:
        """In words. A history keeps runs apart by it, so its spelling must stay."""
        gpus = {one.get("model") or one.get("architecture") for one in self.details.get("gpus", [])}
        return ", ".join([self.cpu, f"{self.cores} cores", *sorted(filter(None, gpus))])

    @property
    def model(self) -> tuple[object, ...]:
        """Launches pool only where this is equal. Device numbers count only among unlike GPUs."""
        gpu_models = sorted(set(self.gpus.values()))
        return self.cpu, self.cores, gpu_models, self.visible_gpus if len(gpu_models) > 1 else None


def describe(gpu_api: str | None = None) -> Machine:
    return Machine(
        host=socket.gethostname(),
        cpu=cpu_model(),
        cores=len(usable_cores()),
        gpus=_nvidia_gpus() if gpu_api == "cuda" else {},
        visible_gpus=os.environ.get(gpus.DEVICE_LISTS[gpu_api]) if gpu_api else None,
        slurm_job=os.environ.get("SLURM_JOB_ID"),
    )


def details(gpu_api: str | None, environments: Iterable[Mapping[str, str]]) -> dict[str, Any]:
    """The sides' `environments` may choose different GPUs."""
    lists = {
        str([env.get(name) for name in gpus.DEVICE_LISTS.values()]): env for env in environments
    }
    core = min(usable_cores())
    return {
        "kernel": f"{platform.system()} {platform.release()} {platform.machine()}",
        "memory_bytes": psutil.virtual_memory().total,
        "governor": _first_line(f"/sys/devices/system/cpu/cpu{core}/cpufreq/scaling_governor"),
        "load": round(os.getloadavg()[0], 2),
        "gpus": [gpu for env in lists.values() if gpu_api for gpu in gpus.describe(gpu_api, env)],
        "slurm": {name: os.environ[name] for name in _SLURM_FACTS if name in os.environ},
    }


def usable_cores() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return {*range(os.cpu_count() or 1)}


def cpu_model() -> str:
    try:
        with Path("/proc/cpuinfo").open() as file:
            first_core = dict(re.findall(r"(?m)^(.+?)\s*: (.*)$", file.read(4096).split("\n\n")[0]))
    except OSError:
        return platform.processor() or platform.machine()
    # Virtual machines give one name to several generations, and Arm gives none.
    keys = ("cpu family", "model", "CPU implementer", "CPU part")
    numbers = "/".join(first_core[key] for key in keys if key in first_core)
    return f"{first_core.get('model name', platform.machine())} ({numbers})"


def _nvidia_gpus() -> dict[str, str]:
    from abreast.machines import nvidia  # Slow to load, and only GPU jobs need it.

    return {device.uuid: device.model for device in nvidia.devices()}


def _first_line(path: str) -> str | None:
    with suppress(OSError):
        return Path(path).read_text().strip()
    return None
