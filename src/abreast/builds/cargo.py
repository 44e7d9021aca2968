"""Cargo: builds the benches once, so that cargo itself need not run while they are measured."""

import json
import os
import platform
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abreast.builds.system import C_COMPILERS, BuildSystem, Context, Program, Step
from abreast.config.model import Cargo
from abreast.machines import tools

_MESSAGES = "cargo-messages.jsonl"
_ALIGNMENT = Path(__file__).with_name("align-rustc")


@dataclass(frozen=True)
class CargoBuild(BuildSystem):
    settings: Cargo

    def compilers(self, context: Context) -> list[str]:
        tools.require("cargo", context.environment, "Install Rust")
        return [context.environment.get("RUSTC", "rustc"), *C_COMPILERS]

    def outside_files(self, context: Context) -> list[Path]:
        return [path for path in [_home(context.environment) / "config.toml"] if path.is_file()]

    def build(self, context: Context) -> list[Step]:
        settings, text = self.settings, context.scope.text
        argv = ["cargo", "bench", "--no-run", "--message-format=json-render-diagnostics"]
        argv += [f"--jobs={context.jobs}"]
        argv += [f"--package={text(settings.package)}"] if settings.package else []
        folder = context.folders.source / text(settings.folder)
        # What is built for x86-64 runs there, whichever machine planned it.
        target = _setting("target", folder, context.environment) or platform.machine()
        features = [*settings.features, *(settings.x86_features if "x86_64" in target else [])]
        argv += [f"--features={text(feature)}" for feature in features]
        argv += [] if settings.default_features else ["--no-default-features"]
        argv += [f"--bench={text(bench)}" for bench in settings.benches]
        wrappers = {
            "RUSTC_WRAPPER": str(_ALIGNMENT),
            "ABREAST_RUSTC_WRAPPER": _own_wrapper(folder, context.environment),
        }
        return [
            Step(
                argv,
                folder,
                wrappers if settings.align else {},
                stdout=context.folders.root / _MESSAGES,
            )
        ]

    def programs(self, context: Context) -> dict[str, Program]:
        lines = (context.folders.root / _MESSAGES).read_bytes().splitlines()
        # Procedural macros can print here too.
        messages = [json.loads(line) for line in lines if line.startswith(b'{"reason"')]
        # Cargo lets a bench find the shared libraries that build scripts left in the target folder.
        libraries = [
            path
            for message in messages
            for entry in message.get("linked_paths", [])
            if (path := entry.split("=", 1)[-1]).startswith(str(context.folders.build))
        ]
        benches = [m for m in messages if m.get("executable") and m["target"]["kind"] == ["bench"]]
        names = [bench["target"]["name"] for bench in benches]
        return {
            name if names.count(name) == 1 else f"{_package(bench).name}/{name}": _program(
                bench, libraries, context
            )
            for name, bench in zip(names, benches, strict=True)
        }


def _home(env: Mapping[str, str]) -> Path:
    return Path(env.get("CARGO_HOME") or Path.home() / ".cargo")


def _own_wrapper(folder: Path, env: Mapping[str, str]) -> str:
    """The wrapper that cargo would use, such as sccache."""
    return (
        env["RUSTC_WRAPPER"] if "RUSTC_WRAPPER" in env else _setting("rustc-wrapper", folder, env)
    )


def _setting(key: str, folder: Path, env: Mapping[str, str]) -> str:
    """Of cargo's own [build] section."""
    if (name := f"CARGO_BUILD_{key.upper().replace('-', '_')}") in env:
        return env[name]
    for place in (*(parent / ".cargo" for parent in (folder, *folder.parents)), _home(env)):
        for file in (place / "config", place / "config.toml"):
            # Cargo itself reports a file that cannot be read.
            with suppress(OSError, ValueError, KeyError, TypeError), file.open("rb") as content:
                value = tomllib.load(content)["build"][key]
                return str(place.parent / value if "/" in value else value)
    return ""


def _package(artifact: dict[str, Any]) -> Path:
    return Path(artifact["manifest_path"]).parent


def _program(artifact: dict[str, Any], libraries: list[str], context: Context) -> Program:
    path = Path(artifact["executable"])
    search = [*libraries, str(path.parent), context.environment.get("LD_LIBRARY_PATH")]
    env = {
        "CARGO_MANIFEST_DIR": str(_package(artifact)),
        "LD_LIBRARY_PATH": os.pathsep.join(filter(None, search)),
    }
    return Program([str(path)], _package(artifact), env)
