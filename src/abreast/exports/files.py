"""The files that a user asked for."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from abreast.errors import InputError
from abreast.exports import writer
from abreast.exports.sheet import Sheet


def check(wanted: str, name: str, inputs: Iterable[Path]) -> None:
    """Better refused now than after the measuring."""
    writer(wanted)
    path = Path(name).expanduser().absolute()
    nearest = next(place for place in (path, *path.parents) if place.exists())
    is_usable = nearest.is_dir() != (nearest == path) and os.access(nearest, os.W_OK)
    is_input = path.exists() and any(path.resolve().is_relative_to(i.resolve()) for i in inputs)
    if name == "-" or not is_usable or is_input:
        raise InputError(f"cannot write to '{name}'. Name another file.")


def write(sheet: Sheet, files: Mapping[str, str | Path]) -> None:
    """`files` is by format."""
    for wanted, name in files.items():
        # Written in place, since it may be a device or a file that a CI runner holds open.
        target = Path(name).expanduser()
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(writer(wanted)(sheet).encode(errors="replace"))
        except OSError as error:
            raise InputError(
                f"cannot write to '{name}': {error.strerror}. Name another file."
            ) from None
