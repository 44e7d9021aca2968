"""Reads one side of a diff: a file, or a folder whose files are launches."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from abreast.errors import InputError
from abreast.harnesses.criterion import is_its_folder
from abreast.harnesses.format import Format
from abreast.harnesses.recognition import Results, UnknownFormatError, read_path
from abreast.verdicts.names import HEX_RUN

MAX_FILES = 10_000
_STAMP = re.compile(
    rf"\d{{4}}-\d\d-\d\d(?:[-_T ]*\d\d(?:[-:_.]?\d\d){{1,2}}Z?)?|{HEX_RUN.pattern}|\d{{5,}}"
)
_COUNTED = re.compile(r"(.*?)(\d+)(\D*)", re.DOTALL)


@dataclass
class Side:
    path: Path
    launches: list[Results]
    ignored: list[str] = field(default_factory=list)
    """Files of the folder that hold no results."""

    @property
    def hardware(self) -> set[str]:
        return {launch.hardware for launch in self.launches if launch.hardware}

    @property
    def names(self) -> set[str]:
        return {reading.case for launch in self.launches for reading in launch.readings}

    def series(self) -> list[str]:
        """For each launch, its file's name less a date, a hash, a job's id or a running number."""
        paths = (launch.path.relative_to(self.path) for launch in self.launches)
        names = [_STAMP.sub("", str(path.with_suffix("") if path.name else "")) for path in paths]
        counted = [_COUNTED.fullmatch(name) for name in names]
        numbers = defaultdict(set)
        for found in filter(None, counted):
            numbers[found[1] + found[3]].add(int(found[2]))
        # Sizes such as 32 and 64 name different benchmarks; 1, 2 and 3 count the launches of one.
        runs = {stem for stem, own in numbers.items() if max(own) - min(own) + 1 == len(own) > 1}
        return [
            (stem if found and (stem := found[1] + found[3]) in runs else name).strip("-_./ ")
            for name, found in zip(names, counted, strict=True)
        ]

    def own_commit(self, other: "Side") -> str | None:
        """The one hash in its cases' names that the other side's lack."""
        own, others = (
            {h for name in s.names for h in HEX_RUN.findall(name)} for s in (self, other)
        )
        files = " ".join(str(launch.path) for launch in self.launches)
        hashes = [found for found in own - others if not found.isdigit() or found + "." in files]
        longest = max(hashes, key=len, default="")
        return longest if hashes and all(map(longest.startswith, hashes)) else None


def read_side(path: Path, known: Format | None) -> Side:
    if not path.is_dir() or is_its_folder(path):
        return Side(path, [read_path(path, known)])
    side = Side(path, [])
    for file in _files(path):
        try:
            side.launches.append(read_path(file, known))
        except UnknownFormatError:
            side.ignored.append(str(file))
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
