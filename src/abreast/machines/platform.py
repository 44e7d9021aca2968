"""One platform of a config, with a single value for each axis of its matrix."""

import json
import subprocess
import sys
from dataclasses import dataclass

from abreast.config.model import Platform
from abreast.config.placeholders import BASH, Scope
from abreast.errors import InputError
from abreast.machines import environment

_PRINT_ENVIRONMENT = "import json, os; print(); print(json.dumps(dict(os.environ)))"


@dataclass(frozen=True)
class ResolvedPlatform:
    name: str
    key_in_config: str
    matrix: dict[str, str]
    settings: Platform

    @property
    def architectures(self) -> list[str]:
        return (
            [arch for arch in self.settings.gpu.arch if arch != "auto"] if self.settings.gpu else []
        )

    @property
    def names(self) -> dict[str, str]:
        """The placeholders that the platform defines."""
        names = {f"matrix.{axis}": value for axis, value in self.matrix.items()}
        return names | ({"arch": ";".join(self.architectures)} if self.architectures else {})

    def scope(self) -> Scope:
        """The environment after the platform's `setup` and `env`, on the machine that asks."""
        scope = Scope(self.names, environment.inherited())
        if self.settings.setup:
            scope = Scope(self.names, _environment_after(scope.script(self.settings.setup), scope))
        return scope.with_variables(self.settings.env)


def _environment_after(script: str, scope: Scope) -> dict[str, str]:
    report = f'python=$1 code=$2; set --\n{script}\nexec "$python" -I -S -c "$code"'
    shell = subprocess.run(
        [*BASH, report, "bash", sys.executable, _PRINT_ENVIRONMENT],
        env=scope.environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    try:
        return dict(json.loads(shell.stdout.splitlines()[-1]))
    except (IndexError, TypeError, ValueError):
        output = environment.redact(
            shell.stderr.strip()[-1000:], environment.secrets(scope.environment)
        )
        raise InputError(
            f"'setup' stopped with status {shell.returncode}. Try it in bash.\n{output}".strip(),
            script[:20],
        ) from None
