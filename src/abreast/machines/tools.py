"""Finds programs, and tells when one is no longer the same."""

import functools
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from string import Template

from abreast.errors import InputError
from abreast.files import file_digest
from abreast.machines.container import Container
from abreast.settings.placeholders import Command

_SCRIPT_SUFFIXES = {".py", ".sh", ".bash", ".pl", ".rb", ".js", ".jl", ".lua", ".cmake", ".mk"}
_ANYWHERE = Path("/")
_LARGEST_HASHED = 2**20


def find(name: str, environment: Mapping[str, str]) -> str | None:
    return shutil.which(name, path=environment.get("PATH"))


def find_inside(container: Container, name: str, environment: Mapping[str, str]) -> str | None:
    if not container:
        return find(name, environment)
    return _ask(container, ("sh", "-c", 'command -v "$0" || :', name), environment).strip() or None


def require(name: str, environment: Mapping[str, str], advice: str = "Install it") -> str:
    if path := find(name, environment):
        return path
    raise missing(name, advice)


def missing(name: str, advice: str) -> InputError:
    return InputError(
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


def compiler_identities(
    container: Container, names: Sequence[str], environment: Mapping[str, str]
) -> dict[str, object]:
    """Wrappers such as ccache and rustup keep their file when the compiler changes, so ask too."""
    found = versions(container, names, environment)
    paths = {name: None if container else find(name, environment) for name in found}
    return {
        name: [path and _file_identity(Path(path)), found[name]] for name, path in paths.items()
    }


def versions(
    container: Container,
    names: Sequence[str],
    environment: Mapping[str, str],
    cwd: Path = _ANYWHERE,
) -> dict[str, str]:
    """What each of these that exists prints for --version."""
    if not container:
        found = {name: path for name in names if (path := find(name, environment))}
        return {
            n: _ask(container, (path, "--version"), environment, cwd) for n, path in found.items()
        }
    # One start of the container serves all.
    script = 'for name; do command -v "$name" >/dev/null && "$name" --version; printf "\\0"; done'
    printed = _ask(container, ("sh", "-c", script, "sh", *names), environment, cwd) if names else ""
    return {name: text for name, text in zip(names, printed.split("\0"), strict=False) if text}


def image_identity(container: Container) -> object:
    files = (path for word in container.prefix if (path := Path(word)).is_absolute())
    return [container.prefix, file_identities(filter(Path.is_file, files))]


def release_in(version: str) -> str:
    """The line of --version that holds its number."""
    return next((line for line in version.splitlines() if re.search(r"\d\.\d", line)), "")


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


def _ask(
    container: Container, argv: Sequence[str], environment: Mapping[str, str], cwd: Path = _ANYWHERE
) -> str:
    whole, env = container.around(argv, cwd, {**environment, "LC_ALL": "C"})
    done = _run(tuple(whole), tuple(env.items()), cwd)
    if container and done.returncode:
        raise InputError(f"the 'container' does not start. Try it in bash.\n{done.stderr[-1000:]}")
    return done.stdout


@functools.cache
def _run(
    argv: tuple[str, ...], variables: tuple[tuple[str, str], ...], cwd: Path
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            argv,
            cwd=cwd,
            env=dict(variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=600,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"'{argv[0]}' does not run: {error}. Install or repair it.") from None
