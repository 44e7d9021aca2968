"""What the machine that measures is made of."""

import os
import platform
import re
import socket
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

_DEVICE_LISTS = {
    "cuda": "CUDA_VISIBLE_DEVICES",
    "rocm": "ROCR_VISIBLE_DEVICES",
    "intel": "ZE_AFFINITY_MASK",
}


@dataclass(frozen=True)
class Machine:
    host: str
    cpu: str
    cores: int
    gpus: dict[str, str] = field(default_factory=dict)
    """Models by UUID."""
    visible_gpus: str | None = None
    slurm_job: str | None = None

    @property
    def model(self) -> tuple[object, ...]:
        """Launches pool only where this is equal. Device numbers count only among unlike GPUs."""
        gpu_models = sorted(set(self.gpus.values()))
        return self.cpu, self.cores, gpu_models, self.visible_gpus if len(gpu_models) > 1 else None


def describe(gpu_api: str | None = None) -> Machine:
    return Machine(
        host=socket.gethostname(),
        cpu=cpu_model(),
        cores=usable_cores(),
        gpus=_nvidia_gpus() if gpu_api == "cuda" else {},
        visible_gpus=os.environ.get(_DEVICE_LISTS[gpu_api]) if gpu_api else None,
        slurm_job=os.environ.get("SLURM_JOB_ID"),
    )


def usable_cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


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
    import pynvml  # Slow to load, and only GPU jobs need it.

    with suppress(pynvml.NVMLError):
        pynvml.nvmlInit()
        try:
            devices = map(pynvml.nvmlDeviceGetHandleByIndex, range(pynvml.nvmlDeviceGetCount()))
            return {pynvml.nvmlDeviceGetUUID(d): pynvml.nvmlDeviceGetName(d) for d in devices}
        finally:
            pynvml.nvmlShutdown()
    return {}
