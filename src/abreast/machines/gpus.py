"""The GPUs that a launch would see, whoever made them."""

import json
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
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
    kinds = {
        str(index): kind for index, kind in enumerate(_amd_kinds(env) if api == "rocm" else [])
    }
    names = words = words if variable in env else list(kinds)
    # HIP chooses once more, among those that ROCr shows it.
    if api == "rocm" and (inner := next((name for name in _HIP_LISTS if name in env), None)):
        variable, words = inner, listed(env, inner)
        outer = {str(index): name for index, name in enumerate(names)}
        names = [outer.get(word, word) for word in words]
    are_alike = "MIG-" not in str(words) and len({kinds.get(name) for name in names}) == 1
    return Visible(variable, words, names, list(kinds), are_alike)


def listed(env: Mapping[str, str], variable: str) -> list[str]:
    return [word for word in map(str.strip, env.get(variable, "").split(",")) if word]


def architectures(api: str, env: Mapping[str, str]) -> list[str]:
    """Of the visible GPUs, each once."""
    if api == "cuda":
        from abreast.machines import nvidia  # Slow to load, and only GPU work needs it.

        found = [device.architecture for device in nvidia.visible(env)]
        return sorted({*filter(None, found)}, key=int)
    every = _amd_kinds(env)
    for name in (DEVICE_LISTS[api], "HIP_VISIBLE_DEVICES"):
        words = env[name].split(",") if name in env else None
        if words and all(word.strip().isdigit() or not word for word in words):
            every = [every[int(word)] for word in words if word and int(word) < len(every)]
    return sorted({*every})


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


def _amd_kinds(env: Mapping[str, str]) -> list[str]:
    """The architecture of each of the machine's GPUs."""
    if (search_path := env.get("PATH")) not in _amd_listings:
        unlimited = {k: v for k, v in env.items() if k not in (DEVICE_LISTS["rocm"], *_HIP_LISTS)}
        texts = (_output([tool], unlimited) for tool in ("rocm_agent_enumerator", "amdgpu-arch"))
        # gfx000 is the CPU.
        found = (re.findall(r"(?m)^gfx(?!000)\w+", text) for text in texts)
        _amd_listings[search_path] = next(filter(None, found), [])
    return _amd_listings[search_path]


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
