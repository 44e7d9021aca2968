"""What a build system must know, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from abreast.config.placeholders import Scope

C_COMPILERS = ("cc", "c++")


@dataclass(frozen=True)
class Folders:
    """One side's build in the store."""

    root: Path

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

    def enter(self, scope: Scope) -> Scope:
        """`scope` with the placeholders of this build."""
        # An inherited target folder would let cargo take one side's code for the other's.
        target = dict.fromkeys(["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"], "${build}")
        named = scope.with_names(source=self.source, build=self.build, install=self.install)
        return named.with_variables(target)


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

    @property
    def environment(self) -> Mapping[str, str]:
        return self.scope.environment


class BuildSystem(ABC):
    @abstractmethod
    def compilers(self, context: Context) -> list[str]:
        """The programs whose identity decides the outcome. Raises InputError for a missing tool."""

    @abstractmethod
    def outside_files(self, context: Context) -> list[Path]:
        """Files that steer the build but belong to no commit."""

    def configure(self, context: Context) -> list[Step]:
        return []

    @abstractmethod
    def build(self, context: Context) -> list[Step]: ...

    def programs(self, context: Context) -> dict[str, Program]:
        """The benchmarks of a finished build by name, where the system knows them."""
        return {}
