"""CMake, in Release unless told otherwise."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from abreast.builds import compiler_cache
from abreast.builds.system import (
    ABOUT_ALIGNING,
    ABOUT_FOLDER,
    C_COMPILERS,
    USUAL_TARGETS,
    BuildSystem,
    Context,
    Step,
)
from abreast.files import write_text
from abreast.machines import tools
from abreast.settings.values import Section, Words

_ALIGNMENT = Path(__file__).resolve().parents[1] / "align.cmake"
_LANGUAGES = ("C", "CXX", "CUDA", "HIP", "Fortran")
_ARCHITECTURE_OPTIONS = {
    "cuda": ["CMAKE_CUDA_ARCHITECTURES"],
    "rocm": ["CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS", "AMDGPU_TARGETS"],
}
_API = ".cmake/api/v1"


class CMake(Section):
    options: dict[str, str] = Field(
        default={},
        description="Cache variables, without `-D`; names may hold placeholders too. "
        "`CMAKE_BUILD_TYPE` is `Release` unless set here or by the preset.",
    )
    targets: Words = Field(default=[], description="Build only these.")
    folder: str = Field(default=".", description=ABOUT_FOLDER)
    preset: str | None = Field(
        default=None,
        description="A configure preset. The build folder, the architectures and `options` "
        "replace its own.",
    )
    install: bool = Field(default=False, description="`true` installs to `${install}`.")
    align: bool = Field(default=True, description=ABOUT_ALIGNING)


class CMakeBuild(BuildSystem):
    key = "cmake"
    about = "Build with CMake, and with Ninja if it is there."
    settings: CMake

    def compilers(self, context: Context) -> list[str]:
        env = context.environment
        context.require("cmake", "Install it ('pip install cmake' needs no root)")
        if "CMAKE_GENERATOR" not in env and not context.find("make"):
            context.require("ninja", "Install it or make ('pip install ninja' needs no root)")
        named = self.named_compilers(context)
        for compiler in named:
            if "/" in compiler or not context.folders.needs:
                context.require(compiler)
        usual = [*C_COMPILERS, "g++", "clang++", "nvcc", *(["hipcc"] * (context.gpu_api == "rocm"))]
        settings = (*self._options(context), *env)
        has_toolchain = any(name.startswith("CMAKE_TOOLCHAIN_FILE") for name in settings)
        if not (named or has_toolchain or any(map(context.find, usual))):
            context.require("c++", "Install a C++ compiler")
        return [*named, *usual]

    def named_compilers(self, context: Context) -> list[str]:
        return super().named_compilers(context) + [
            compiler.split(";")[0]
            for option, compiler in self._options(context).items()
            if re.fullmatch(r"CMAKE_\w+_COMPILER(:\w+)?", option)
        ]

    def outside_files(self, context: Context) -> list[Path]:
        toolchain = context.environment.get("CMAKE_TOOLCHAIN_FILE", "")
        values = (value for value in self._options(context).values() if value != str(_ALIGNMENT))
        return tools.named_programs([toolchain, *values], context.environment)

    def uses_compiler_cache(self, context: Context) -> bool:
        return True

    def prepare(self, context: Context) -> None:
        write_text(context.folders.build / _API / "query/codemodel-v2", "")

    def configure(self, context: Context) -> list[Step]:
        folders, env, preset = context.folders, context.environment, self.settings.preset
        source = folders.source / context.scope.text(self.settings.folder)
        options = [f"-D{name}={value}" for name, value in self._options(context).items()]
        # CMake 4 refuses the old minimum versions that a project's history is full of.
        defaults = {"CMAKE_POLICY_VERSION_MINIMUM": "3.5"}
        defaults |= {"CMAKE_GENERATOR": "Ninja"} if context.find("ninja") else {}
        defaults |= {"CMAKE_BUILD_TYPE": "Release"} if preset else {}
        if context.cache:
            languages = ["C", "CXX", "CUDA", *(["HIP"] * (context.gpu_api == "rocm"))]
            defaults |= {
                f"CMAKE_{one}_COMPILER_LAUNCHER": compiler_cache.PROGRAM for one in languages
            }
        argv = ["cmake", "-S", str(source), "-B", str(folders.build), "--no-warn-unused-cli"]
        argv += [f"--preset={context.scope.text(preset)}"] if preset else []
        unset = {name: value for name, value in defaults.items() if name not in env}
        return [Step([*argv, *options], folders.build, unset)]

    def build(self, context: Context, targets: Sequence[str] = (USUAL_TARGETS,)) -> list[Step]:
        folder = context.folders.build
        kind = ["--config", self._options(context).get("CMAKE_BUILD_TYPE") or "Release"]
        usual = [context.scope.text(target) for target in self.settings.targets]
        # A target that only the other side has matches nothing here, and so shows as added.
        patterns = [pattern for pattern in targets if pattern != USUAL_TARGETS]
        known = _targets(folder) if patterns else []
        matches = [name for name in known if any(re.match(one, name) for one in patterns)]
        argv = ["cmake", "--build", str(folder), *kind, "--parallel", str(context.jobs)]
        # CMake has the compiler list all includes, so a miss needs no second preprocessing.
        env = {"CCACHE_DEPEND": "1"} if context.cache else {}
        steps = [Step(argv, folder, env)] if USUAL_TARGETS in targets and not usual else []
        steps += (
            [Step([*argv, "--target", *usual, *matches], folder, env)] if usual or matches else []
        )
        if self.settings.install:
            steps.append(Step(["cmake", "--install", str(folder), *kind], folder))
        return steps

    def toolchain(self, context: Context) -> Iterator[tuple[str, str]]:
        folder = context.folders.build
        cache = (folder / "CMakeCache.txt").read_text(errors="replace")
        values = dict(re.findall(r"(?m)^(CMAKE_\w+):\w+=(.*)$", cache))
        kind = values.get("CMAKE_BUILD_TYPE") or "Release"
        for language in _LANGUAGES:
            for file in folder.glob(f"CMakeFiles/*/CMake{language}Compiler.cmake"):
                found = rf'(?m)^set\(CMAKE_{language}_COMPILER(?:_ID|_VERSION)? "(.*)"\)'
                path, *identity = re.findall(found, file.read_text(errors="replace"))
                yield f"{language} compiler", f"{' '.join(identity)} ({path})"
                names = (f"CMAKE_{language}_FLAGS", f"CMAKE_{language}_FLAGS_{kind.upper()}")
                yield f"{language} flags", " ".join(filter(None, map(values.get, names)))
        # A project's own flags are in no cache variable.
        rules = [*folder.glob("*.ninja"), *folder.glob("**/flags.make")]
        if any(re.search(rb"-m(arch|cpu)=native", path.read_bytes()) for path in rules):
            yield "project flags", "-march=native"

    def _options(self, context: Context) -> dict[str, str]:
        # A later -D wins, so the user's own come last, with or without a :TYPE.
        options = {} if self.settings.preset else {"CMAKE_BUILD_TYPE": "Release"}
        options["CMAKE_INSTALL_PREFIX"] = str(context.folders.install)
        # Otherwise each executable holds its build's path, and no two are identical.
        options["CMAKE_BUILD_RPATH_USE_ORIGIN"] = "ON"
        if self.settings.align:
            options["CMAKE_PROJECT_INCLUDE"] = str(_ALIGNMENT)
        if "arch" in context.scope.names:
            names = _ARCHITECTURE_OPTIONS.get(context.gpu_api or "", [])
            options |= dict.fromkeys(names, context.scope.names["arch"])
        for name, value in self.settings.options.items():
            bare = context.scope.text(name).removeprefix("-D")
            options["CMAKE_BUILD_TYPE" if bare.startswith("CMAKE_BUILD_TYPE:") else bare] = (
                context.scope.text(value)
            )
        return options


def code_models(folder: Path) -> list[tuple[Path, dict[str, Any]]]:
    """What the file API says of a configured build, and the folder of the files that it names."""
    paths = folder.glob(f"{_API}/reply/codemodel-v2-*")
    return [(path.parent, json.loads(path.read_bytes())) for path in paths]


def _targets(folder: Path) -> list[str]:
    kinds = (kind for _, model in code_models(folder) for kind in model["configurations"])
    return sorted({target["name"] for kind in kinds for target in kind["targets"]})
