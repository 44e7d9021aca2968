"""The GPUs that a launch would see, whoever made them."""

import json
import re
import subprocess
from collections.abc import Mapping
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
_ROCM_BIN = "/opt/rocm/bin"
_MOST_REPORT_BYTES = 100_000


def architectures(api: str, env: Mapping[str, str]) -> list[str]:
    """Of the visible GPUs, each once."""
    if api == "cuda":
        from abreast.machines import nvidia  # Slow to load, and only GPU work needs it.

        found = [device.architecture for device in nvidia.visible(env)]
        return sorted({*filter(None, found)}, key=int)
    listings = (_output([tool], env) for tool in ("rocm_agent_enumerator", "amdgpu-arch"))
    # gfx000 is the CPU.
    every = next(filter(None, (re.findall(r"(?m)^gfx(?!000)\w+", text) for text in listings)), [])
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
