"""Any other build: a command that runs in the source folder."""

import re
from dataclasses import dataclass
from pathlib import Path

from abreast.builds.system import C_COMPILERS, BuildSystem, Context, Step
from abreast.machines import tools

_USUAL_COMPILERS = (*C_COMPILERS, "gcc", "g++", "clang", "clang++", "nvcc", "hipcc", "rustc")
_COMPILER_NAME = re.compile(r"[\w.-]*(cc|CC|\+\+|cxx|icp?x|fortran|clang)(-[\d.]+)?")


@dataclass(frozen=True)
class ShellBuild(BuildSystem):
    command: str | list[str]

    def compilers(self, context: Context) -> list[str]:
        env = context.environment
        command = context.scope.command(self.command)
        tools.require_program_of(command, env, built_in=context.folders.root)
        named = [word for name in ("CC", "CXX") for word in env.get(name, "").split()[:1]]
        return [*named, *filter(_COMPILER_NAME.fullmatch, command.words), *_USUAL_COMPILERS]

    def outside_files(self, context: Context) -> list[Path]:
        return tools.named_programs(context.scope.command(self.command).words, context.environment)

    def build(self, context: Context) -> list[Step]:
        return [Step(context.scope.command(self.command).argv(), context.folders.source)]
