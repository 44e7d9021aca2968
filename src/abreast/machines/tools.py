"""Finds programs, and tells when one is no longer the same."""

import functools
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from string import Template

from abreast.config.placeholders import Command
from abreast.errors import InputError
from abreast.files import file_digest

_SCRIPT_SUFFIXES = {".py", ".sh", ".bash", ".pl", ".rb", ".js", ".jl", ".lua", ".cmake", ".mk"}
_LARGEST_HASHED = 2**20


def find(name: str, environment: Mapping[str, str]) -> str | None:
    return shutil.which(name, path=environment.get("PATH"))


def require(name: str, environment: Mapping[str, str], advice: str = "Install it") -> str:
    if path := find(name, environment):
        return path
    raise InputError(
        f"the program '{name}' was not found. {advice}, "
        "or put it on the PATH, for example with the platform's 'setup'.",
        name,
    )


def require_program_of(command: Command, environment: Mapping[str, str], built_in: Path) -> None:
    """Checks a command's program, unless only a checkout, a build or a shell can tell."""
    program = command.words[0] if command.words else ""
    is_relative = "/" in program and not program.startswith("/")
    if command.script is None and not is_relative and not program.startswith(str(built_in)):
        require(program, environment, "Write ${build}/... for a built one, install it")


def is_script(word: str) -> bool:
    return Path(word).suffix in _SCRIPT_SUFFIXES


def compiler_identities(names: Iterable[str], environment: Mapping[str, str]) -> dict[str, object]:
    """Wrappers such as ccache and rustup keep their file when the compiler changes, so ask too."""
    variables = tuple(environment.items())
    found = {name: path for name in names if (path := find(name, environment))}
    return {
        name: [_file_identity(Path(path)), _version(path, variables)]
        for name, path in found.items()
    }


def named_programs(
    words: Iterable[str], environment: Mapping[str, str], cwd: str = ""
) -> list[Path]:
    """The existing programs and scripts that these words name by path."""
    expanded = (re.sub(r"^~/", "$HOME/", word) for word in words)
    paths = (Path(cwd, Template(word).safe_substitute(environment)) for word in expanded)
    return [
        path
        for path in paths
        if path.is_absolute()
        and os.access(path, os.F_OK if is_script(path.name) else os.X_OK)
        and path.is_file()
    ]


def file_identities(paths: Iterable[Path]) -> dict[str, object]:
    return {str(path): _file_identity(path) for path in paths}


def _file_identity(path: Path) -> object:
    status = path.stat()
    if status.st_size <= _LARGEST_HASHED and os.access(path, os.R_OK):
        return file_digest(path)
    return [status.st_size, status.st_mtime_ns]


@functools.cache
def _version(path: str, variables: tuple[tuple[str, str], ...]) -> str:
    try:
        return subprocess.run(
            [path, "--version"],
            cwd="/",
            env=dict(variables) | {"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=60,
        ).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"'{path} --version' does not run: {error}. Repair it.") from None
