"""What a build system must know, and what it is given."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from abreast.machines import tools
from abreast.machines.container import Container
from abreast.settings.placeholders import Scope

C_COMPILERS = ("cc", "c++")
USUAL_TARGETS = ""
"""Among the targets that are wanted of a build, stands for those that its recipe builds."""
ABOUT_FOLDER = "The project's folder within the source."
ABOUT_ALIGNING = (
    "[Align functions](verdicts.md#code-layout) to 64 bytes, so that an edit seldom moves the "
    "timings of other code. `false` builds exactly as the project would."
)


@dataclass(frozen=True)
class Folders:
    """One side's build in the store."""

    root: Path
    needs: Mapping[str, Path] = field(default_factory=dict)
    """By name: the roots of the builds that it needs, and that those need."""

    @property
    def source(self) -> Path:
        return self.root / "source"

    @property
    def build(self) -> Path:
        return self.root / "build"

    @property
    def install(self) -> Path:
        return self.root / "install"

    @property
    def log(self) -> Path:
        return self.root / "log.txt"

    @property
    def library_folders(self) -> list[Path]:
        return [self.install / "lib", self.install / "lib64"]

    def needing(self, names: Iterable[str]) -> "Folders":
        """With stand-ins for builds whose places must not count."""
        return Folders(self.root, {name: self.root / "needs" / name for name in names})

    def enter(self, scope: Scope) -> Scope:
        """`scope` with this build's placeholders, and what it needs on the search paths."""
        names = {"source": self.source, "build": self.build, "install": self.install}
        env = scope.environment
        for name, root in reversed([*self.needs.items()]):
            need = Folders(root)
            names |= {f"{name}.{part}": root / part for part in ("source", "build", "install")}
            env = prepended(env, "CMAKE_PREFIX_PATH", [need.install])
            env = prepended(env, "PATH", [need.install / "bin"])
            env = prepended(env, "LD_LIBRARY_PATH", need.library_folders)
            env = prepended(env, "PKG_CONFIG_PATH", [f / "pkgconfig" for f in need.library_folders])
        # An inherited target folder would let cargo take one side's code for the other's.
        target = dict.fromkeys(["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"], "${build}")
        return Scope(scope.names, env).with_names(**names).with_variables(target)


ANY_BUILD = Folders(Path("/abreast-build"))
"""Stands for a build's folders before its key, and so its place, is known."""


@dataclass(frozen=True)
class Step:
    argv: list[str]
    cwd: Path
    env: dict[str, str] = field(default_factory=dict)
    stdout: Path | None = None


@dataclass(frozen=True)
class Program:
    """A benchmark that a build system made, and how that system would start it."""

    argv: list[str]
    cwd: Path
    env: dict[str, str]


@dataclass(frozen=True)
class Context:
    folders: Folders
    scope: Scope
    jobs: int = 1
    gpu_api: str | None = None
    container: Container = field(default_factory=Container)
    cache: Path | None = None
    """The compiler cache's folder, if it is used."""

    @property
    def environment(self) -> Mapping[str, str]:
        return self.scope.environment

    def find(self, name: str) -> str | None:
        """Where the build would find a program."""
        return tools.find_inside(self.container, name, self.environment)

    def require(self, name: str, advice: str = "Install it") -> None:
        # What a needed build installs does not exist yet.
        if not self.find(name) and not name.startswith(str(self.folders.root)):
            raise tools.missing(name, advice)


@dataclass(frozen=True)
class BuildSystem(ABC):
    key: ClassVar[str]
    """In a config's build."""
    about: ClassVar[str]
    """That key's description."""
    settings: Any
    """That key's value. A subclass says what it may be by annotating this."""

    @abstractmethod
    def compilers(self, context: Context) -> list[str]:
        """The programs whose identity decides the outcome. Raises InputError for a missing tool."""

    @abstractmethod
    def outside_files(self, context: Context) -> list[Path]:
        """Files that steer the build but belong to no commit."""

    def named_compilers(self, context: Context) -> list[str]:
        """Those that the config or the environment chooses."""
        names = ("CC", "CXX", "FC", "CUDACXX", "HIPCXX")
        return [word for name in names for word in context.environment.get(name, "").split()[:1]]

    def uses_compiler_cache(self, context: Context) -> bool:
        return False

    def configure(self, context: Context) -> list[Step]:
        return []

    def prepare(self, context: Context) -> None:  # noqa: B027 (most need nothing)
        """Writes what the first step should find."""

    def start_from(self, context: Context, sibling: Folders) -> list[Step]:
        """Takes what it can from a finished build that differs only in its source."""
        return []

    @abstractmethod
    def build(self, context: Context, targets: Sequence[str] = (USUAL_TARGETS,)) -> list[Step]:
        """`targets` are regular expressions."""

    def toolchain(self, context: Context) -> Iterator[tuple[str, str]]:
        """Of a finished build: its compilers and flags, each under a name."""
        return iter(())

    def programs(self, context: Context) -> dict[str, Program]:
        """The benchmarks of a finished build by name, where the system knows them."""
        return {}


def prepended(env: Mapping[str, str], name: str, folders: Iterable[Path]) -> Mapping[str, str]:
    if not (first := [*map(str, folders)]):
        return env
    return {**env, name: os.pathsep.join(filter(None, [*first, env.get(name)]))}
