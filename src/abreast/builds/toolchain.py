"""What a build was really made with, as noted on the machine that made it."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from abreast.builds.system import BuildSystem, Context, Folders
from abreast.files import write_text
from abreast.machines import environment, hardware

_FILE = "toolchain.json"
_CPU = "built on"
_NATIVE = re.compile(r"(-march|-mcpu|target-cpu)=native")

Toolchain = Mapping[str, str]


def record(system: BuildSystem, context: Context, pinned_commit: str | None) -> None:
    facts = {name: value for name, value in system.toolchain(context) if value}
    facts |= {"architectures": context.scope.names["arch"]} if "arch" in context.scope.names else {}
    facts |= {"commit": pinned_commit} if pinned_commit else {}
    secrets = environment.secrets(context.environment)
    redacted = {name: environment.redact(value, secrets) for name, value in facts.items()}
    write_text(context.folders.root / _FILE, json.dumps(redacted | {_CPU: hardware.cpu_model()}))


def read(root: Path) -> dict[str, str]:
    path = root / _FILE
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def with_needs(folders: Folders) -> dict[str, str]:
    needed = ((name, read(root)) for name, root in folders.needs.items())
    return read(folders.root) | {
        f"{n}: {key}": v for n, facts in needed for key, v in facts.items()
    }


def tuned_for(toolchain: Toolchain) -> str | None:
    """The CPU that built it, if its flags ask for that CPU's instructions."""
    return toolchain.get(_CPU) if any(map(_NATIVE.search, toolchain.values())) else None


def mismatch(one: Toolchain, other: Toolchain) -> str | None:
    """Where builds of one recipe differ through the nodes that made them."""
    if one.get(_CPU) != other.get(_CPU) and tuned_for(one) and tuned_for(other):
        return (
            f"the sides were built with -march=native on {one[_CPU]} and on {other[_CPU]}. "
            "Name the CPU in the flags, or choose a 'build_partition' of one kind and --rebuild"
        )
    for name in sorted(one.keys() & other.keys()):
        (first, _, path), (second, _, other_path) = (t[name].partition(" (") for t in (one, other))
        if name.endswith("compiler") and path and path == other_path and first != second:
            return f"the sides were built by {first} and {second}. Run with --rebuild"
    return None
