"""How one side of a result is started."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from abreast.builds.system import Folders, Program
from abreast.config.benchmarks import Mpi
from abreast.machines import environment, tools
from abreast.machines.container import Container
from abreast.machines.platform import prefix_words
from abreast.measuring.task import Subject
from abreast.settings.placeholders import Command, Scope


@dataclass(frozen=True)
class SideCommand:
    command: Command
    args: list[str]
    cwd: Path
    env: Mapping[str, str]
    chosen_libraries: list[Path] = field(default_factory=list)
    """The folders that the benchmark or its variant puts on the search path."""
    launcher: list[str] = field(default_factory=list)
    """MPI's, which goes before the container."""
    hidden: dict[str, str] = field(default_factory=dict)
    """By value: the variables that the command takes from the environment, and so may be secret."""
    container: Container = field(default_factory=Container)

    @property
    def words(self) -> list[str]:
        return [*self.command.words, *self.args]

    @property
    def own_file(self) -> Path | None:
        """The executable or script that is the benchmark, if the command names one by path."""
        operands = [word for word in self.command.words[1:] if not word.startswith("-")]
        scripts = [word for word in operands[:1] if tools.is_script(word)]
        programs = [word for word in self.command.words[:1] if "/" in word and "=" not in word]
        return next((self.cwd / word for word in [*scripts, *programs]), None)


def resolve(
    subject: Subject, folders: Folders, scope: Scope, output: Path, bench: Program | None = None
) -> SideCommand:
    """`scope` is the platform's; `bench` is a cargo bench or a test, in place of a command."""
    settings = subject.settings
    scope = folders.enter(scope).with_names(output=output)
    scope = Scope(scope.names, {**scope.environment, **(bench.env if bench else {})})
    usual = scope.environment.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    for layer in subject.layers:
        scope = scope.with_variables(layer.env)
    scope = Scope(
        scope.names, {**scope.environment, **environment.overrides(saved=subject.is_saved)}
    )
    search = scope.environment.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    home = bench.cwd if bench else folders.source
    return SideCommand(
        Command(bench.argv) if bench else scope.command(settings.command or []),
        [scope.text(arg) for layer in subject.layers for arg in layer.args],
        folders.source / scope.text(settings.cwd) if settings.cwd else home,
        scope.environment,
        [Path(one) for one in search if one and one not in usual],
        _launcher(settings.mpi, scope) if settings.mpi else [],
        _taken_variables(subject, scope),
    )


def _taken_variables(subject: Subject, scope: Scope) -> dict[str, str]:
    settings = subject.settings
    templates = [
        settings.command,
        settings.cwd,
        settings.mpi,
        *(one.args for one in subject.layers),
    ]
    names = re.findall(r"\$\{(\w+)\}", str([*templates, subject.platform.settings.container]))
    values = {name: scope.environment.get(name, "") for name in names if name not in scope.names}
    return {
        v: f"${{{name}}}" for name, v in values.items() if len(v) >= environment.SHORTEST_SECRET
    }


def _launcher(mpi: Mpi, scope: Scope) -> list[str]:
    return prefix_words(scope.with_names(ranks=mpi.ranks), mpi.launcher, "mpi.launcher")
