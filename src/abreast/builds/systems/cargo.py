"""Cargo: builds the benches once, so that cargo itself need not run while they are measured."""

import json
import os
import re
import shutil
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field

from abreast.builds.system import (
    ABOUT_ALIGNING,
    ABOUT_FOLDER,
    C_COMPILERS,
    USUAL_TARGETS,
    BuildSystem,
    Context,
    Folders,
    Program,
    Step,
)
from abreast.machines import tools
from abreast.machines.platform import ResolvedPlatform
from abreast.settings.values import Section, Words

_MESSAGES = "cargo-messages.jsonl"
_ALIGNMENT = Path(__file__).parents[1] / "align-rustc"


class Cargo(Section):
    features: Words = Field(default=[], description="As for `cargo bench`.")
    x86_features: Words = Field(default=[], description="Further features, for x86-64 only.")
    asm: bool | None = Field(
        default=None, description="`true` or `false` overrides [this feature](rust.md#features)."
    )
    cuda: bool | None = Field(
        default=None, description="`true` or `false` overrides [this feature](rust.md#features)."
    )
    default_features: bool = Field(default=True, description="`false` is `--no-default-features`.")
    package: str | None = Field(default=None, description="As for `cargo bench`.")
    benches: Words = Field(default=[], description="Build only these.")
    folder: str = Field(default=".", description=ABOUT_FOLDER)
    align: bool = Field(default=True, description=ABOUT_ALIGNING)


class CargoBuild(BuildSystem):
    key = "cargo"
    about = "Build with cargo. Without a `Cargo.lock`, a side starts from the latest build's."
    settings: Cargo

    def compilers(self, context: Context) -> list[str]:
        context.require("cargo", "Install Rust")
        return [context.environment.get("RUSTC", "rustc"), *C_COMPILERS]

    def outside_files(self, context: Context) -> list[Path]:
        return [path for path in [_home(context.environment) / "config.toml"] if path.is_file()]

    def start_from(self, context: Context, sibling: Folders) -> list[Step]:
        """Keeps its dependencies. Cargo trusts file times, so its own packages must be cleaned."""
        ids = {m["package_id"] for m in _messages(sibling) if "path+" in m.get("package_id", "")}
        shutil.copytree(sibling.build, context.folders.build, symlinks=True, dirs_exist_ok=True)
        self._share_versions(context, sibling)
        # Another step, such as `after`, may have built more of them.
        for path in context.folders.source.rglob("*"):
            os.utime(path, follow_symlinks=False)
        # Before cargo 1.77, an id starts with the package's name and a space.
        packages = [f"--package={one.partition(' ')[0]}" for one in sorted(ids)]
        folder = sibling.source / context.scope.text(self.settings.folder)
        return [Step(["cargo", "clean", "--frozen", "--profile=bench", *packages], folder)]

    def _share_versions(self, context: Context, sibling: Folders) -> None:
        """Otherwise sides that were built on different days could differ in their dependencies."""
        folder = Path(context.scope.text(self.settings.folder))
        for place in (folder, *folder.parents):
            own, other = (one.source / place / "Cargo.lock" for one in (context.folders, sibling))
            if other.is_file() and own.parent.is_dir() and not own.exists():
                shutil.copyfile(other, own)

    def toolchain(self, context: Context) -> Iterator[tuple[str, str]]:
        folder = context.folders.source / context.scope.text(self.settings.folder)
        env, rustc = context.environment, context.environment.get("RUSTC", "rustc")
        for version in tools.versions(context.container, [rustc], env, folder).values():
            yield "Rust compiler", tools.release_in(version)
        yield "Rust flags", env.get("RUSTFLAGS") or _setting("rustflags", folder, env)
        own = (m for m in _messages(context.folders) if m.get("executable"))
        yield "features", " ".join(sorted({name for m in own for name in m["features"]}))

    def build(self, context: Context, targets: Sequence[str] = (USUAL_TARGETS,)) -> list[Step]:
        settings, text = self.settings, context.scope.text
        argv = ["cargo", "bench", "--no-run", "--message-format=json-render-diagnostics"]
        argv += [f"--jobs={context.jobs}"]
        argv += [f"--package={text(settings.package)}"] if settings.package else []
        folder = context.folders.source / text(settings.folder)
        # What is built for x86-64 runs there, whichever machine planned it.
        target = _setting("target", folder, context.environment) or os.uname().machine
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
        messages = _messages(context.folders)
        # Cargo lets a bench find the shared libraries that build scripts left in the target folder.
        libraries = [
            path
            for message in messages
            for entry in message.get("linked_paths", [])
            if (path := entry.split("=", 1)[-1]).startswith(str(context.folders.build))
        ]
        benches = [m for m in messages if m.get("executable") and m["target"]["kind"] == ["bench"]]
        names = [bench["target"]["name"] for bench in benches]
        folder = context.folders.source / context.scope.text(self.settings.folder)
        configured = _configured_variables(folder, context.environment)
        return {
            name if names.count(name) == 1 else f"{_package(bench).name}/{name}": _program(
                bench, libraries, context, {**_script_variables(bench, messages), **configured}
            )
            for name, bench in zip(names, benches, strict=True)
        }


def gpu_variables(platform: ResolvedPlatform) -> dict[str, str]:
    """What ec-gpu reads while building and running, less what the platform sets itself."""
    gpu, variables = platform.settings.gpu, {}
    if gpu:
        variables["EC_GPU_FRAMEWORK"] = "cuda" if gpu.api == "cuda" else "opencl"
    numbers = [
        found[0] for arch in platform.architectures if (found := re.match(r"\d+[af]?", arch))
    ]
    if gpu and gpu.api == "cuda" and numbers:
        code = (f"--generate-code=arch=compute_{arch},code=sm_{arch}" for arch in numbers)
        variables["CUDA_ARCH"] = numbers[0]
        variables["EC_GPU_CUDA_NVCC_ARGS"] = (
            f"--fatbin --gpu-architecture=sm_{numbers[0]} {' '.join(code)}"
        )
    return {name: value for name, value in variables.items() if name not in platform.settings.env}


def _messages(folders: Folders) -> list[dict[str, Any]]:
    lines = (folders.root / _MESSAGES).read_bytes().splitlines()
    # Procedural macros can print here too.
    return [json.loads(line) for line in lines if line.startswith(b'{"reason"')]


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
    for base, settings in _settings(folder, env):
        with suppress(KeyError, TypeError):
            value = settings["build"][key]
            if isinstance(value, list):
                return " ".join(value)
            return str(base / value if "/" in value else value)
    return ""


def _settings(folder: Path, env: Mapping[str, str]) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Cargo's files, the one that wins first, each with where its relative paths start."""
    for place in (*(parent / ".cargo" for parent in (folder, *folder.parents)), _home(env)):
        for file in (place / "config", place / "config.toml"):
            # Cargo itself reports a file that cannot be read.
            with suppress(OSError, ValueError):
                yield place.parent, tomllib.loads(file.read_text(encoding="utf-8"))


def _configured_variables(folder: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Those of cargo's [env] section, which it gives to a bench too."""
    entries: dict[str, tuple[Path, dict[str, Any]]] = {}
    for base, settings in _settings(folder, env):
        for name, entry in settings.get("env", {}).items():
            entries.setdefault(name, (base, entry if isinstance(entry, dict) else {"value": entry}))
    return {
        name: str(base / entry["value"] if entry.get("relative") else entry["value"])
        for name, (base, entry) in entries.items()
        if "value" in entry and (entry.get("force") or name not in env)
    }


def _script_variables(artifact: dict[str, Any], messages: list[dict[str, Any]]) -> dict[str, str]:
    """Those that the build script of its package gives it."""
    for message in messages:
        if "out_dir" in message and message["package_id"] == artifact["package_id"]:
            return {"OUT_DIR": message["out_dir"], **dict(message["env"])}
    return {}


def _package(artifact: dict[str, Any]) -> Path:
    return Path(artifact["manifest_path"]).parent


def _program(
    artifact: dict[str, Any], libraries: list[str], context: Context, variables: Mapping[str, str]
) -> Program:
    path = Path(artifact["executable"])
    search = [*libraries, str(path.parent), context.environment.get("LD_LIBRARY_PATH")]
    env = {
        **variables,
        "CARGO_MANIFEST_DIR": str(_package(artifact)),
        "LD_LIBRARY_PATH": os.pathsep.join(filter(None, search)),
    }
    return Program([str(path)], _package(artifact), env)
