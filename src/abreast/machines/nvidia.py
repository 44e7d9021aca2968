"""NVIDIA's GPUs, through NVML. It answers only what driver, GPU and privileges allow."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pynvml

_SLOWDOWNS = {
    0x4: "power cap",
    0x8: "hardware slowdown",
    0x20: "heat",
    0x40: "heat",
    0x80: "power brake",
}
_SAMPLE_SECONDS = 1
"""The longest period over which the driver gathers a sample of the processes' load."""


@dataclass(frozen=True)
class Device:
    handle: Any
    uuid: str
    model: str
    instance: Any = None
    """The handle of the MIG instance that is used. Clocks and heat are the whole GPU's."""

    @property
    def architecture(self) -> str | None:
        capability = _ask(pynvml.nvmlDeviceGetCudaComputeCapability, self.handle)
        return f"{capability[0]}{capability[1]}" if capability else None

    @property
    def _is_divided(self) -> bool | None:
        mode = _ask(pynvml.nvmlDeviceGetMigMode, self.handle)
        return bool(mode[0]) if mode else None

    def describe(self) -> dict[str, object]:
        handle = self.handle
        ecc = _ask(pynvml.nvmlDeviceGetEccMode, handle)
        power = _ask(pynvml.nvmlDeviceGetEnforcedPowerLimit, handle)
        cuda = _ask(pynvml.nvmlSystemGetCudaDriverVersion)
        clocks = {
            f"{prefix}{name}_clock_mhz": _ask(question, handle, kind)
            for prefix, question in {
                "": pynvml.nvmlDeviceGetClockInfo,
                "max_": pynvml.nvmlDeviceGetMaxClockInfo,
            }.items()
            for name, kind in {"sm": pynvml.NVML_CLOCK_SM, "memory": pynvml.NVML_CLOCK_MEM}.items()
        }
        return {
            "model": self.model,
            "uuid": self.uuid,
            "architecture": self.architecture,
            "driver": _ask(pynvml.nvmlSystemGetDriverVersion),
            "driver_cuda": cuda and f"{cuda // 1000}.{cuda % 1000 // 10}",
            **clocks,
            "power_limit_watts": power and power / 1000,
            "ecc": ecc and bool(ecc[0]),
            "mig": self._is_divided,
        }

    def slowdowns(self) -> set[str]:
        bits = _ask(pynvml.nvmlDeviceGetCurrentClocksEventReasons, self.handle)
        if bits is None:  # Its name before driver 535.
            bits = _ask(pynvml.nvmlDeviceGetCurrentClocksThrottleReasons, self.handle) or 0
        return {reason for bit, reason in _SLOWDOWNS.items() if bits & bit}

    def processes(self) -> set[int]:
        """Those that compute on it, but for the server through which MPS clients do."""
        # A divided GPU lists those of all its instances, which cannot disturb each other.
        if (handle := self.instance or (None if self._is_divided else self.handle)) is None:
            return set()
        questions = (
            pynvml.nvmlDeviceGetComputeRunningProcesses,
            pynvml.nvmlDeviceGetMPSComputeRunningProcesses,
        )
        found = {one.pid for question in questions for one in _ask(question, handle) or []}
        names = {pid: str(_ask(pynvml.nvmlSystemGetProcessName, pid)) for pid in found}
        return {pid for pid, name in names.items() if not name.endswith("nvidia-cuda-mps-server")}

    def busy_processes(self, since: float) -> set[int] | None:
        """None where the GPU cannot tell."""
        # A short launch can lie between two samples, and all would then look idle.
        microseconds = int((since - _SAMPLE_SECONDS) * 1e6)
        try:
            samples = pynvml.nvmlDeviceGetProcessUtilization(self.handle, microseconds)
        except pynvml.NVMLError as error:
            return set() if error.value == pynvml.NVML_ERROR_NOT_FOUND else None
        return {sample.pid for sample in samples if sample.smUtil or sample.memUtil}


@functools.cache
def devices() -> list[Device]:
    """In the order of the PCI bus. Empty without a driver."""
    _ask(pynvml.nvmlInit)
    count = _ask(pynvml.nvmlDeviceGetCount) or 0
    # Under Slurm, another job's GPU may be counted but refused.
    handles = (_ask(pynvml.nvmlDeviceGetHandleByIndex, index) for index in range(count))
    return [
        Device(
            one,
            _ask(pynvml.nvmlDeviceGetUUID, one) or str(index),
            _ask(pynvml.nvmlDeviceGetName, one) or "unknown GPU",
        )
        for index, one in enumerate(filter(None, handles))
    ]


def visible(env: Mapping[str, str]) -> list[Device]:
    """Those that CUDA would see, in its order; all that it might, where that cannot be told."""
    every, listed = devices(), env.get("CUDA_VISIBLE_DEVICES")
    if listed is None:
        return every
    # CUDA counts the fastest first, and NVML does not know which that is.
    is_ordered = (
        len({one.model for one in every}) == 1 or env.get("CUDA_DEVICE_ORDER") == "PCI_BUS_ID"
    )
    chosen: list[Device] = []
    for word in map(str.strip, listed.split(",")):
        is_index = word.isdigit() and int(word) < len(every)
        found = [one for one in every if word.startswith("GPU-") and one.uuid.startswith(word)]
        found = _with_instance(word) if word.startswith("MIG-") else found
        if (word.startswith("MIG-") and not found) or (is_index and not is_ordered):
            return every
        if not (found := [every[int(word)]] if is_index else found):
            break  # CUDA ignores the rest too.
        chosen.extend(found)
    return chosen


@functools.cache
def _with_instance(uuid: str) -> list[Device]:
    """The GPU that holds this MIG instance."""
    instance = _ask(pynvml.nvmlDeviceGetHandleByUUID, uuid)
    whole = instance and _ask(pynvml.nvmlDeviceGetDeviceHandleFromMigDeviceHandle, instance)
    name = whole and _ask(pynvml.nvmlDeviceGetUUID, whole)
    return [replace(one, instance=instance) for one in devices() if one.uuid == name]


def _ask(question: Callable[..., Any], *args: object) -> Any:
    try:
        return question(*args)
    # The second comes of an older driver, and the third of a name that is not UTF-8.
    except (pynvml.NVMLError, pynvml.NVMLLibraryMismatchError, UnicodeDecodeError):
        return None
