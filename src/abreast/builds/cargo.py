"""Cargo: builds the benches once, so that cargo itself need not run while they are measured."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abreast.builds.system import C_COMPILERS, BuildSystem, Context, Program, Step
from abreast.config.model import Cargo
from abreast.machines import tools

_MESSAGES = "cargo-messages.jsonl"


@dataclass(frozen=True)
class CargoBuild(BuildSystem):
    settings: Cargo

    def compilers(self, context: Context) -> list[str]:
        tools.require("cargo", context.environment, "Install Rust")
        return [context.environment.get("RUSTC", "rustc"), *C_COMPILERS]

    def outside_files(self, context: Context) -> list[Path]:
        home = Path(context.environment.get("CARGO_HOME") or Path.home() / ".cargo")
        return [path for path in [home / "config.toml"] if path.is_file()]

    def build(self, context: Context) -> list[Step]:
        settings, text = self.settings, context.scope.text
        argv = ["cargo", "bench", "--no-run", "--message-format=json-render-diagnostics"]
        argv += [f"--jobs={context.jobs}"]
        argv += [f"--package={text(settings.package)}"] if settings.package else []
        argv += [f"--features={text(feature)}" for feature in settings.features]
        argv += [] if settings.default_features else ["--no-default-features"]
        argv += [f"--bench={text(bench)}" for bench in settings.benches]
        folder = context.folders.source / text(settings.folder)
        return [Step(argv, folder, stdout=context.folders.root / _MESSAGES)]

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


def _package(artifact: dict[str, Any]) -> Path:
    return Path(artifact["manifest_path"]).parent


def _program(artifact: dict[str, Any], libraries: list[str], context: Context) -> Program:
    path = Path(artifact["executable"])
    search = [*libraries, str(path.parent), context.environment.get("LD_LIBRARY_PATH")]
    env = {
        "CARGO_MANIFEST_DIR": str(_package(artifact)),
        "LD_LIBRARY_PATH": os.pathsep.join(filter(None, search)),
    }
    return Program(path, _package(artifact), env)
