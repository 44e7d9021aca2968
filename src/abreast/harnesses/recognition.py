"""Reads results that already exist, whichever tool wrote them."""

import functools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from abreast.errors import InputError
from abreast.harnesses.content import ONLY_FILE, Content, OutputError, read_files
from abreast.harnesses.criterion import folder_files
from abreast.harnesses.format import Format, formats_in
from abreast.verdicts.table import Reading


class UnknownFormatError(InputError):
    """The file is not damaged, but no results either."""


@dataclass(frozen=True)
class Results:
    """What one launch wrote."""

    path: Path
    readings: list[Reading]
    hardware: str = ""
    format: str = ""


def read_path(path: Path, known: Format | None = None) -> Results:
    """A file, or criterion's folder."""
    try:
        content = Content(folder_files(path) if path.is_dir() else read_files({ONLY_FILE: path}))
        found = known or _format_of(path, content)
        readings = found.read(content)
        with found.expecting_its_shape():
            return Results(path, readings, found.hardware(content), found.name)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}. Check the path.") from None
    except OutputError as error:
        raise InputError(f"{path}: the output {error}.") from None


def short_names(readings: Iterable[Reading]) -> dict[str, str]:
    """By case: its name without package, test or size, where no other case has that name."""
    cases: defaultdict[str, set[str]] = defaultdict(set)
    for reading in readings:
        cases[reading.short or reading.case].add(reading.case)
    return {case: short if len(own) == 1 else case for short, own in cases.items() for case in own}


@functools.cache
def _formats() -> list[Format]:
    found = [*formats_in("abreast.harnesses"), *formats_in("abreast.harnesses.read_only")]
    return sorted(found, key=lambda one: one.rank)


def _format_of(path: Path, content: Content) -> Format:
    if content.is_empty and not path.is_dir():
        raise UnknownFormatError(f"{path}: the file is empty. Check that the benchmark ran.")
    damage = None
    for candidate in _formats():
        try:
            if candidate.recognises(content):
                return candidate
        except OutputError as error:  # A log's line may only look like JSON.
            if '"benchmarks"' in content.text:
                raise
            damage, content.documents = error, []
    if damage:
        raise damage
    raise UnknownFormatError(
        f"{path}: these are not results that Abreast reads. Give a harness's JSON, CSV or XML "
        "output, criterion's folder, or for a program's own text a --pattern."
    )
