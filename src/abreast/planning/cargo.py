"""What a cargo project need not spell out: its benches, and the features that suit a platform."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from posixpath import basename

from abreast.builds import crates
from abreast.builds.crates import Package, Workspace
from abreast.builds.recipe import Build
from abreast.builds.system import ANY_BUILD
from abreast.builds.systems.cargo import Cargo, gpu_variables
from abreast.config.benchmarks import Benchmark
from abreast.config.loading import LoadedConfig
from abreast.config.model import Config
from abreast.machines import environment
from abreast.machines.platform import ResolvedPlatform
from abreast.planning import matrix
from abreast.settings.placeholders import Scope
from abreast.sources.sides import Side

_ASM, _CUDA = "asm", "cuda"


def with_features(config: Config, build: Build, platform: ResolvedPlatform, side: Side) -> Build:
    """The recipe for this side; unchanged where the crate has neither feature."""
    if (cargo := build.cargo) is None:
        return build
    packages = _workspace(build, platform, side).built
    offered = {name for package in packages for name in package.features}
    wishes = {
        _ASM: cargo.asm if config.asm is None else config.asm,
        _CUDA: cargo.cuda if config.cuda is None else config.cuda,
    }
    off = {name for name, wish in wishes.items() if wish is False}
    features = [*cargo.features, *(name for name in wishes if wishes[name] and name in offered)]
    x86_features = [*cargo.x86_features, *({_ASM} & offered - {*features})]
    gpu = platform.settings.gpu
    is_cuda = gpu and gpu.api == _CUDA
    features += [_CUDA] if is_cuda and _CUDA in offered else []
    unwanted, uses_defaults = off | (set() if is_cuda else {_CUDA}), cargo.default_features
    if uses_defaults and any(unwanted & package.enabled(["default"]) for package in packages):
        uses_defaults = False
        features += [
            name if "/" in name or len(packages) == 1 else f"{package.name}/{name}"
            for package in packages
            for name in sorted(package.enabled(["default"], stop_at=unwanted) - {"default"})
            if not unwanted & package.enabled([name]) and not name.startswith("dep:")
        ]
    chosen = {
        **dict.fromkeys(wishes),
        "features": [name for name in dict.fromkeys(features) if name not in off],
        "x86_features": [name for name in dict.fromkeys(x86_features) if name not in off],
        "default_features": uses_defaults,
    }
    env = {
        name: v for name, v in gpu_variables(platform).items() if name not in build.env
    } | build.env
    return build.model_copy(update={"cargo": cargo.model_copy(update=chosen), "env": env})


def has_package(build: Build, platform: ResolvedPlatform, side: Side) -> bool:
    return bool(build.cargo and build.cargo.package and _workspace(build, platform, side).built)


def with_benches(loaded: LoadedConfig, sides: dict[str, Side]) -> LoadedConfig:
    """Adds a benchmark for each criterion bench of either side that the config does not name."""
    config = loaded.config
    if config.benchmarks and not config.routine:
        return loaded
    builds = dict(config.builds)
    found: dict[tuple[str, str], dict[str, None]] = {}
    for platform in matrix.platforms(loaded):
        for side in sides.values():
            for name, build in ((n, one) for n, one in config.builds.items() if not one.source):
                with loaded.document.blaming("builds", name):
                    for own_name, own in _builds(name, build, platform, side):
                        builds.setdefault(own_name, own)
                        for bench in _benches(
                            with_features(config, own, platform, side), platform, side
                        ):
                            found.setdefault((own_name, bench), {})[platform.name] = None
    benchmarks = dict(config.benchmarks)
    namesakes = Counter(bench for _, bench in found)
    for (name, bench), platforms in found.items():
        is_only = sum(other == name for other, _ in found) == 1
        if not _is_named(config, name, bench, is_only=is_only):
            key = bench if namesakes[bench] == 1 and bench not in benchmarks else f"{name}/{bench}"
            benchmarks[key] = Benchmark(build=name, bench=bench, platforms=list(platforms))
    if not benchmarks:
        raise loaded.document.error(
            ("benchmarks",),
            "this key is required, except for a cargo project that has criterion benches. Add it.",
        )
    update = {"builds": builds, "benchmarks": benchmarks}
    return replace(loaded, config=config.model_copy(update=update))


def _workspace(build: Build, platform: ResolvedPlatform, side: Side) -> Workspace:
    cargo = build.cargo or Cargo()
    scope = ANY_BUILD.enter(Scope(platform.names, environment.inherited() | platform.settings.env))
    folder = os.path.relpath(ANY_BUILD.source / scope.text(cargo.folder), ANY_BUILD.source)
    return crates.workspace(side.trees, folder, cargo.package and scope.text(cargo.package))


def _builds(
    name: str, build: Build, platform: ResolvedPlatform, side: Side
) -> Iterator[tuple[str, Build]]:
    """The build itself, and one for each member of its workspace that it would leave out."""
    if build.cargo is None:
        return
    yield name, build
    workspace = _workspace(build, platform, side)
    for member in workspace.members:
        if member not in workspace.built and not build.cargo.benches and member.criterion_benches():
            features = [feature for feature in build.cargo.features if feature in member.features]
            cargo = build.cargo.model_copy(update={"package": member.name, "features": features})
            yield f"{name}/{member.name}", build.model_copy(update={"cargo": cargo})


def _benches(build: Build, platform: ResolvedPlatform, side: Side) -> list[str]:
    """Those whose required features are on, named as the build will name them."""
    cargo = build.cargo or Cargo()
    asked = [*cargo.features, *cargo.x86_features, *(["default"] if cargo.default_features else [])]
    asked = [word for entry in asked for word in entry.replace(",", " ").split()]
    benches: list[tuple[Package, str]] = [
        (package, bench)
        for package in _workspace(build, platform, side).built
        for bench, required in package.criterion_benches().items()
        if {*required} <= package.enabled(asked) and bench in (cargo.benches or [bench])
    ]
    namesakes = Counter(bench for _, bench in benches)
    return [
        bench if namesakes[bench] == 1 else f"{basename(package.folder)}/{bench}"
        for package, bench in benches
    ]


def _is_named(config: Config, build: str, bench: str, *, is_only: bool) -> bool:
    return any(
        own.build == build and not own.command and (is_only or (own.bench or name) == bench)
        for name, own in config.benchmarks.items()
    )
