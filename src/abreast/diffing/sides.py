"""Reads the sides of a diff: files, or folders whose files are launches."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from abreast.diffing.series import series_names
from abreast.errors import InputError
from abreast.harnesses.criterion import its_folders
from abreast.harnesses.format import Format, failed
from abreast.harnesses.recognition import Results, UnknownFormatError, read_path
from abreast.verdicts.table import EVERY_CASE

MAX_FILES = 10_000


@dataclass
class Side:
    path: Path
    launches: list[Results] = field(default_factory=list)
    ignored: list[Path] = field(default_factory=list)
    """Files of the folder that hold no results."""
    series: dict[Path, str] = field(default_factory=dict)
    """By file: the benchmark that it is a launch of."""

    @property
    def hardware(self) -> set[str]:
        return {launch.hardware for launch in self.launches if launch.hardware}

    @cached_property
    def names(self) -> set[str]:
        return {reading.case for launch in self.launches for reading in launch.readings}


def read_sides(paths: Mapping[str, Path], known: Format | None) -> dict[str, Side]:
    sides = {which: _read_side(path, known) for which, path in paths.items()}
    inner = {
        (which, file): file.relative_to(side.path)
        for which, side in sides.items()
        for file in (*(launch.path for launch in side.launches), *side.ignored)
    }
    names = series_names({*inner.values()})
    for (which, file), path in inner.items():
        sides[which].series[file] = names[path]
    usual = {(s.series[one.path], one.path.suffix) for s in sides.values() for one in s.launches}
    for side in sides.values():
        # A file that is named like results is what a crash left.
        crashed = [file for file in side.ignored if (side.series[file], file.suffix) in usual]
        side.ignored = sorted({*side.ignored} - {*crashed})
        for file in crashed:
            side.launches.append(Results(file, [failed(EVERY_CASE, f"{file} holds no results")]))
    return sides


def _read_side(path: Path, known: Format | None) -> Side:
    if not path.is_dir():
        return Side(path, [read_path(path, known)])
    side = Side(path)
    for file in its_folders(path) or _files(path):
        try:
            side.launches.append(read_path(file, known))
        except UnknownFormatError:
            side.ignored.append(file)
    if not side.launches:
        raise InputError(
            f"{path}: this folder holds no results that Abreast reads. Check the path."
        )
    return side


def _files(folder: Path) -> list[Path]:
    files = []
    for file in folder.rglob("*"):
        is_hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        if file.is_file() and not is_hidden and file.suffix != ".bin":
            files.append(file)
        if len(files) > MAX_FILES:
            raise InputError(
                f"{folder}: it has over {MAX_FILES:,} files. Name the results' folder."
            )
    return sorted(files)
