"""Any other build: a command that runs in the source folder."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from abreast.builds import compiler_cache
from abreast.builds.system import (
    C_COMPILERS,
    USUAL_TARGETS,
    BuildSystem,
    Context,
    Step,
    prepended,
)
from abreast.machines import tools
from abreast.settings.values import CommandText

_CACHED_COMPILERS = (*C_COMPILERS, "gcc", "g++", "clang", "clang++")
_USUAL_COMPILERS = (*_CACHED_COMPILERS, "nvcc", "hipcc", "rustc")
_COMPILER_NAME = re.compile(r"[\w.-]*(cc|CC|\+\+|cxx|icp?x|fortran|clang)(-[\d.]+)?")
_LINKS = "cache-links"


class ShellBuild(BuildSystem):
    key = "shell"
    about = "Build with this [command](config.md#commands), in `${source}`."
    settings: CommandText

    def compilers(self, context: Context) -> list[str]:
        if not (context.container or context.folders.needs):
            command = context.scope.command(self.settings)
            tools.require_program_of(command, context.environment, built_in=context.folders.root)
        return [*self.named_compilers(context), *_USUAL_COMPILERS]

    def named_compilers(self, context: Context) -> list[str]:
        words = context.scope.command(self.settings).words
        return [*super().named_compilers(context), *filter(_COMPILER_NAME.fullmatch, words)]

    def outside_files(self, context: Context) -> list[Path]:
        return tools.named_programs(context.scope.command(self.settings).words, context.environment)

    def uses_compiler_cache(self, context: Context) -> bool:
        """Here ccache must preprocess to find the includes, which would miss a GPU's code."""
        return context.gpu_api is None

    def prepare(self, context: Context) -> None:
        if context.cache and (cache := context.find(compiler_cache.PROGRAM)):
            (folder := context.folders.root / _LINKS).mkdir(exist_ok=True)
            for name in filter(context.find, _CACHED_COMPILERS):
                (folder / name).symlink_to(cache)

    def build(self, context: Context, targets: Sequence[str] = (USUAL_TARGETS,)) -> list[Step]:
        links = [context.folders.root / _LINKS] if context.cache else []
        env = {"PATH": prepended(context.environment, "PATH", links)["PATH"]}
        return [Step(context.scope.command(self.settings).argv(), context.folders.source, env)]

    def toolchain(self, context: Context) -> Iterator[tuple[str, str]]:
        names = self.named_compilers(context) or ["c++"]
        for name, version in tools.versions(context.container, names, context.environment).items():
            yield f"{name} compiler", tools.release_in(version)
        for name in ("CFLAGS", "CXXFLAGS", "NVCCFLAGS", "LDFLAGS", "RUSTFLAGS"):
            yield name, context.environment.get(name, "")
