"""CMake, in Release unless told otherwise."""

import re
from dataclasses import dataclass
from pathlib import Path

from abreast.builds.system import C_COMPILERS, BuildSystem, Context, Step
from abreast.config.model import CMake
from abreast.machines import tools

_ALIGNMENT = Path(__file__).resolve().with_name("align.cmake")
_COMPILER_VARIABLES = ("CC", "CXX", "FC", "CUDACXX", "HIPCXX")
_ARCHITECTURE_OPTIONS = {"cuda": "CMAKE_CUDA_ARCHITECTURES", "rocm": "CMAKE_HIP_ARCHITECTURES"}


@dataclass(frozen=True)
class CMakeBuild(BuildSystem):
    settings: CMake

    def compilers(self, context: Context) -> list[str]:
        env = context.environment
        tools.require("cmake", env, "Install it ('pip install cmake' needs no root)")
        if "CMAKE_GENERATOR" not in env and not tools.find("make", env):
            tools.require("ninja", env, "Install it or make ('pip install ninja' needs no root)")
        options = self._options(context)
        named = [env[name].split()[0] for name in _COMPILER_VARIABLES if env.get(name, "").strip()]
        named += [
            compiler.split(";")[0]
            for option, compiler in options.items()
            if re.fullmatch(r"CMAKE_\w+_COMPILER(:\w+)?", option)
        ]
        named = [name for name in named if not name.startswith(str(context.folders.root))]
        for compiler in named:
            tools.require(compiler, env)
        usual = [*C_COMPILERS, "g++", "clang++", "nvcc"]
        has_toolchain = any(name.startswith("CMAKE_TOOLCHAIN_FILE") for name in (*options, *env))
        if not (named or has_toolchain or any(tools.find(name, env) for name in usual)):
            tools.require("c++", env, "Install a C++ compiler")
        return [*named, *usual]

    def outside_files(self, context: Context) -> list[Path]:
        toolchain = context.environment.get("CMAKE_TOOLCHAIN_FILE", "")
        values = (value for value in self._options(context).values() if value != str(_ALIGNMENT))
        return tools.named_programs([toolchain, *values], context.environment)

    def configure(self, context: Context) -> list[Step]:
        folders, env = context.folders, context.environment
        source = folders.source / context.scope.text(self.settings.folder)
        options = [f"-D{name}={value}" for name, value in self._options(context).items()]
        # CMake 4 refuses the old minimum versions that a project's history is full of.
        defaults = {"CMAKE_POLICY_VERSION_MINIMUM": "3.5"}
        defaults |= {"CMAKE_GENERATOR": "Ninja"} if tools.find("ninja", env) else {}
        argv = ["cmake", "-S", str(source), "-B", str(folders.build), "--no-warn-unused-cli"]
        unset = {name: value for name, value in defaults.items() if name not in env}
        return [Step([*argv, *options], folders.build, unset)]

    def build(self, context: Context) -> list[Step]:
        folder = context.folders.build
        kind = ["--config", self._options(context)["CMAKE_BUILD_TYPE"] or "Release"]
        targets = [context.scope.text(target) for target in self.settings.targets]
        argv = ["cmake", "--build", str(folder), *kind, "--parallel", str(context.jobs)]
        steps = [Step([*argv, *(["--target", *targets] if targets else [])], folder)]
        if self.settings.install:
            steps.append(Step(["cmake", "--install", str(folder), *kind], folder))
        return steps

    def _options(self, context: Context) -> dict[str, str]:
        # A later -D wins, so the user's own come last, with or without a :TYPE.
        options = {
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_INSTALL_PREFIX": str(context.folders.install),
        }
        if self.settings.align:
            options["CMAKE_PROJECT_INCLUDE"] = str(_ALIGNMENT)
        if context.gpu_api in _ARCHITECTURE_OPTIONS and "arch" in context.scope.names:
            options[_ARCHITECTURE_OPTIONS[context.gpu_api]] = context.scope.names["arch"]
        for name, value in self.settings.options.items():
            bare = name.removeprefix("-D")
            options["CMAKE_BUILD_TYPE" if bare.startswith("CMAKE_BUILD_TYPE:") else bare] = (
                context.scope.text(value)
            )
        return options
