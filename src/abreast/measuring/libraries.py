"""Which binaries a launch loads, and that they are its own side's."""

import functools
import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from abreast.builds.system import Folders, prepended
from abreast.machines import tools
from abreast.measuring.command import SideCommand

_LOADED = re.compile(r"(?m)^\t(?:(\S+) => )?(?:(.*/.*) \(0x|not found)")


def with_own_libraries(commands: Iterable[SideCommand], folders: Folders) -> Iterator[SideCommand]:
    """A copy on the system or the user's search path would serve both sides, and hide a change."""
    installed = list(filter(Path.is_dir, folders.library_folders))
    built = _built_libraries(folders)
    for plain in commands:
        command = _searching(plain, installed)
        loaded = _libraries(command, folders) if built else {}
        lost = [name for name, path in loaded.items() if not _is_own(path, folders)]
        # What a script loads cannot be told, so there any library with a namesake counts.
        search = command.env.get("LD_LIBRARY_PATH", "").split(os.pathsep)
        foreign = [Path(one) for one in search if one and not _is_own(Path(one), folders)]
        lost += [] if loaded else [n for n in built if any((one / n).exists() for one in foreign)]
        own = dict.fromkeys(built[name] for name in lost if name in built)
        yield _searching(command, own)


def own_binaries(command: SideCommand, folders: Folders) -> list[Path]:
    """The build's executables that a command names, and the build's libraries that they load."""
    libraries = (p for p in _libraries(command, folders).values() if p and _is_own(p, folders))
    return list(dict.fromkeys([*_executables(command, folders), *libraries]))


def finds_its_libraries(command: SideCommand, folders: Folders) -> bool:
    return all(_libraries(command, folders).values())


def _searching(command: SideCommand, first: Iterable[Path]) -> SideCommand:
    """What the config itself chose stays in front."""
    folders = list(first)
    chosen = command.chosen_libraries if folders else []
    return replace(command, env=prepended(command.env, "LD_LIBRARY_PATH", [*chosen, *folders]))


def _built_libraries(folders: Folders) -> dict[str, Path]:
    """The folder of each, by name. Some builds write into their source."""
    found: dict[str, Path] = {}
    for top in (folders.build, folders.source):
        for folder, inner, files in os.walk(top):
            # Stubs exist only to be linked against.
            inner[:] = sorted({*inner} - {".git", "CMakeFiles", "stubs"})
            found |= {name: Path(folder) for name in files if ".so" in name and name not in found}
    return found


def _executables(command: SideCommand, folders: Folders) -> list[Path]:
    named = tools.named_programs(command.words, command.env, str(command.cwd))
    return [path for path in named if _is_own(path, folders) and _is_elf(path)]


def _libraries(command: SideCommand, folders: Folders) -> dict[str, Path | None]:
    """By name; None for one that is not found."""
    if not (programs := _executables(command, folders)):
        return {}
    argv, env = command.container.around(["ldd", *map(str, programs)], command.cwd, command.env)
    found = _LOADED.findall(_listing(tuple(argv), tuple(env.items()), command.cwd))
    return {name or path: (command.cwd / path).resolve() if path else None for name, path in found}


@functools.lru_cache(maxsize=1000)
def _listing(argv: tuple[str, ...], variables: tuple[tuple[str, str], ...], cwd: Path) -> str:
    try:
        done = subprocess.run(argv, cwd=cwd, env=dict(variables), capture_output=True)
    except OSError:
        return "\tldd => not found"
    return os.fsdecode(done.stdout)


def _is_own(path: Path | None, folders: Folders) -> bool:
    roots = (folders.root, *folders.needs.values())
    return path is not None and any(map(path.is_relative_to, roots))


def _is_elf(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(4) == b"\x7fELF"
    return False
