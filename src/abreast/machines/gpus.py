"""The GPUs that a launch would see, whoever made them."""

import json
import math
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from abreast.machines import tools

DEVICE_LISTS = {
    "cuda": "CUDA_VISIBLE_DEVICES",
    "rocm": "ROCR_VISIBLE_DEVICES",
    "intel": "ZE_AFFINITY_MASK",
}
_REPORTS = {
    "rocm": [
        ["amd-smi", "static", "--json"],
        [
            "rocm-smi",
            "--showproductname",
            "--showuniqueid",
            "--showdriverversion",
            "--showclocks",
            "--showmaxpower",
            "--json",
        ],
    ],
    "intel": [["xpu-smi", "discovery", "--json"], ["sycl-ls"]],
}
_HIP_LISTS = ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")
_amd_listings: dict[str | None, list[str]] = {}
_ROCM_BIN = "/opt/rocm/bin"
_MOST_REPORT_BYTES = 100_000


@dataclass(frozen=True)
class Visible:
    variable: str
    """The list by which a launch can be kept to some of them."""
    words: list[str]
    """How that list names each."""
    names: list[str]
    """How every process on the machine names each."""
    machines: list[str]
    """The names of all that the machine has, where that can be told."""
    are_alike: bool


def visible(api: str, env: Mapping[str, str]) -> Visible:
    """None at all where neither a driver nor a list tells of any."""
    variable = DEVICE_LISTS[api]
    words = listed(env, variable)
    if api == "cuda":
        from abreast.machines import nvidia

        if every := [one.uuid for one in nvidia.devices()]:
            devices = nvidia.visible(env)
            names = [one.uuid for one in devices]
            words = words or names
            is_plain = len(words) == len(names) and "MIG-" not in str(words)
            are_alike = is_plain and len({one.model for one in devices}) == 1
            return Visible(variable, words, names, every, are_alike)
    kinds = _amd_kinds(env) if api == "rocm" else {}
    names = words = words if variable in env else list(kinds)
    # HIP chooses once more, among those that ROCr shows it.
    if api == "rocm" and (inner := next((name for name in _HIP_LISTS if name in env), None)):
        # The tools' count is not relied on: they may read it from a hand-written file.
        count = len(names) if variable in env else math.inf
        variable, words = inner, _up_to_a_missing_one(listed(env, inner), count)
        outer = {str(index): name for index, name in enumerate(names)}
        names = [outer.get(word, word) for word in words]
    are_alike = "MIG-" not in str(words) and len({kinds.get(name) for name in names}) == 1
    return Visible(variable, words, names, list(kinds), are_alike)


def as_granted(api: str, env: Mapping[str, str]) -> Mapping[str, str]:
    """So that a launch takes Slurm's numbers for the GPUs that Slurm means."""
    granted = env.get(DEVICE_LISTS[api])
    if "SLURM_JOB_ID" not in env or not granted:
        return env
    if api == "cuda":  # Slurm counts along the bus, and CUDA from the fastest.
        return {"CUDA_DEVICE_ORDER": "PCI_BUS_ID", **env}
    # By default Slurm sets every maker's list. ROCm would apply a second to what the first leaves.
    repeats = {"CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"} if api == "rocm" else set()
    return {name: value for name, value in env.items() if name not in repeats or value != granted}


def listed(env: Mapping[str, str], variable: str) -> list[str]:
    return [word for word in map(str.strip, env.get(variable, "").split(",")) if word]


def architectures(api: str, env: Mapping[str, str]) -> list[str]:
    """Of the visible GPUs, each once."""
    if api == "cuda":
        from abreast.machines import nvidia  # Slow to load, and only GPU work needs it.

        found = [device.architecture for device in nvidia.visible(env)]
        return sorted({*filter(None, found)}, key=int)
    kinds, names = _amd_kinds(env), visible(api, env).names
    # One that the tools do not name, as by its UUID, may be any of them.
    return sorted({kinds[name] for name in names} if {*names} <= {*kinds} else {*kinds.values()})


def describe(api: str, env: Mapping[str, str]) -> list[dict[str, Any]]:
    if api == "cuda":
        from abreast.machines import nvidia

        return [device.describe() for device in nvidia.visible(env)]
    facts: dict[str, Any] = (
        {"architecture": ", ".join(architectures(api, env))} if api == "rocm" else {}
    )
    for argv in _REPORTS[api]:
        if text := _output(argv, env)[:_MOST_REPORT_BYTES]:
            try:
                facts[argv[0]] = json.loads(text, parse_constant=str)
            except ValueError:
                facts[argv[0]] = text.splitlines()
            break
    return [facts] if any(facts.values()) else []


def _up_to_a_missing_one(words: list[str], count: float) -> list[str]:
    """HIP ignores the rest of such a list."""

    def exists(word: str) -> bool:
        return int(word) < count if word.isdecimal() else word.startswith("GPU-")

    return list(takewhile(exists, words))


def _amd_kinds(env: Mapping[str, str]) -> dict[str, str]:
    """The architecture of each of the machine's GPUs, by its number."""
    if (search_path := env.get("PATH")) not in _amd_listings:
        unlimited = {k: v for k, v in env.items() if k not in (DEVICE_LISTS["rocm"], *_HIP_LISTS)}
        texts = (_output([tool], unlimited) for tool in ("rocm_agent_enumerator", "amdgpu-arch"))
        # gfx000 is the CPU, and the like of gfx11-generic a family.
        found = (re.findall(r"(?m)^gfx(?!000)\w{3,}", text) for text in texts)
        _amd_listings[search_path] = next(filter(None, found), [])
    return {str(number): kind for number, kind in enumerate(_amd_listings[search_path])}


def _output(argv: list[str], env: Mapping[str, str]) -> str:
    """Empty where the tool is missing or fails, as it does without a driver."""
    program = tools.find(argv[0], env) or tools.find(argv[0], {"PATH": _ROCM_BIN})
    try:
        return subprocess.run(
            [program or argv[0], *argv[1:]],
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=30,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return ""
