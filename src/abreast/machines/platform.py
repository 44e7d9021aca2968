"""One platform of a config, with a single value for each axis of its matrix."""

import functools
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from abreast.errors import InputError
from abreast.machines import environment, gpus
from abreast.machines.container import Container
from abreast.settings.placeholders import BASH, Scope
from abreast.settings.platforms import Platform

_NVIDIA_GENERATIONS = (
    *((100, "BLACKWELL"), (90, "HOPPER"), (89, "ADA"), (80, "AMPERE"), (75, "TURING")),
    *((70, "VOLTA"), (60, "PASCAL"), (50, "MAXWELL"), (0, "KEPLER")),
)
_PRINT_ENVIRONMENT = "import json, os; print(); print(json.dumps(dict(os.environ)))"


@dataclass(frozen=True)
class ResolvedPlatform:
    name: str
    key_in_config: str
    matrix: dict[str, str]
    settings: Platform
    detected: list[str] = field(default_factory=list)
    """The architectures that `auto` found."""
    folder: Path = field(default_factory=Path.cwd)
    """Where the command ran, from which a container's relative paths start."""
    unavailable: str = ""
    """Why nothing can be built or measured for it in this run."""

    @property
    def architectures(self) -> list[str]:
        gpu = self.settings.gpu
        listed = [word for arch in (gpu.arch if gpu else []) for word in re.split("[;, ]+", arch)]
        # As people write them: 9.0, sm_90 and 90 are one.
        spelled = (re.sub(r"^(?:sm_?|compute_)?(\d+)\.?(\d)", r"\1\2", word) for word in listed)
        return self.detected or [arch for arch in spelled if arch not in ("auto", "")]

    @property
    def names(self) -> dict[str, str]:
        """The placeholders that the platform defines."""
        names = {f"matrix.{axis}": value for axis, value in self.matrix.items()}
        if architectures := self.architectures:
            names["arch"] = ";".join(architectures)
        if len(architectures) == 1:
            names["kokkos_arch"] = _kokkos_name(architectures[0])
        return names

    def container(self, scope: Scope, *folders: Path) -> Container:
        prefix = prefix_words(scope, self.settings.container or [], "container")
        # Each step starts elsewhere.
        is_file = {w: "/" in w or w.endswith((".sif", ".simg", ".img")) for w in prefix}
        words = (
            str(self.folder / w) if is_file[w] and os.path.exists(self.folder / w) else w  # noqa: PTH110 (never raises)
            for w in prefix
        )
        return Container(tuple(words), folders)

    def scope(self) -> Scope:
        """The environment after the platform's `setup` and `env`, on the machine that asks."""
        scope = Scope(self.names, environment.inherited())
        if self.settings.setup:
            script, before = scope.script(self.settings.setup), tuple(scope.environment.items())
            scope = Scope(self.names, _environment_after(script, before))
        return scope.with_variables(self.settings.env)

    def scope_for_launches(self) -> Scope:
        scope, gpu = self.scope(), self.settings.gpu
        return Scope(scope.names, gpus.as_granted(gpu.api, scope.environment)) if gpu else scope


def prefix_words(scope: Scope, template: str | list[str], key: str) -> list[str]:
    """Of a setting that goes in front of a command."""
    command = scope.command(template)
    if command.script is not None:
        raise InputError(f"'{key}' is a prefix of words. Move shell syntax into a script.")
    return command.words


def _kokkos_name(arch: str) -> str:
    """As in Kokkos_ARCH_HOPPER90."""
    if not (number := re.match(r"\d+", arch)):
        return f"AMD_{arch.partition(':')[0].upper()}"
    generation = next(name for first, name in _NVIDIA_GENERATIONS if int(number[0]) >= first)
    return generation + number[0]


@functools.cache
def _environment_after(script: str, before: tuple[tuple[str, str], ...]) -> dict[str, str]:
    report = f'python=$1 code=$2; set --\n{script}\nexec "$python" -I -S -c "$code"'
    shell = subprocess.run(
        [*BASH, report, "bash", sys.executable, _PRINT_ENVIRONMENT],
        env=dict(before),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    try:
        return dict(json.loads(shell.stdout.splitlines()[-1]))
    except (IndexError, TypeError, ValueError):
        output = environment.redact(shell.stderr.strip()[-1000:], environment.secrets(dict(before)))
        raise InputError(
            f"'setup' stopped with status {shell.returncode}. Try it in bash.\n{output}".strip(),
            script[:20],
        ) from None
