"""Runs programs behind a prefix such as `apptainer exec --nv image.sif`."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from abreast.machines import environment

_SETTINGS = "ABREAST_INSIDE"
_ENTER = f'eval "${{{_SETTINGS}:?the container must pass variables on}}" && exec "$@"'
_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH")
_OWN_FILES = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Container:
    prefix: tuple[str, ...] = ()
    """Empty to run programs as they are."""
    folders: tuple[Path, ...] = ()
    """Those that the programs must see."""

    def __bool__(self) -> bool:
        return bool(self.prefix)

    def around(
        self, argv: Sequence[str], cwd: Path, env: Mapping[str, str]
    ) -> tuple[list[str], Mapping[str, str]]:
        """An image resets the search paths and may set other variables, so ours are set inside."""
        if not self.prefix:
            return list(argv), env
        inherited, lines = environment.inherited(), [f"cd {shlex.quote(str(cwd))}"]
        for name, value in env.items():
            if value == inherited.get(name) or not name.isidentifier():
                continue
            if name in _SEARCH_PATHS:
                outer = inherited.get(name, "").split(os.pathsep)
                added = os.pathsep.join(one for one in value.split(os.pathsep) if one not in outer)
                lines += [f'export {name}={shlex.quote(added)}"${{{name}:+:${name}}}"'] * bool(
                    added
                )
            else:
                lines.append(f"export {name}={shlex.quote(value)}")
        outside = {**env, _SETTINGS: " && ".join(lines)}
        for name in ("APPTAINER_BIND", "SINGULARITY_BIND"):
            binds = [
                env.get("APPTAINER_BIND", env.get(name)),
                *map(str, (*self.folders, _OWN_FILES)),
            ]
            outside[name] = ",".join(filter(None, binds))
        return [*self.prefix, "sh", "-c", _ENTER, "sh", *argv], outside
