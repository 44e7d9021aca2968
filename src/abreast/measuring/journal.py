"""The stored form of a series: one JSON record a line, only ever appended.

This is a stored format. A change to a record needs a new FORMAT, a migration and a sample in
tests/fixtures.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from abreast.errors import InputError
from abreast.harnesses.harness import Output
from abreast.machines.hardware import Machine

FORMAT = 1
_ROUND_START = b'{"type": "round"'


@dataclass(frozen=True)
class Job:
    """Opens the records that one job adds."""

    started: str
    machine: Machine
    case_seconds: float
    selection: list[str | None]
    format: int = FORMAT


@dataclass(frozen=True)
class SideSurvey:
    cases: list[str] = field(default_factory=list)
    """As the side itself names them."""
    program_sha256: str | None = None
    failure: str | None = None
    log: str = ""


@dataclass(frozen=True)
class Survey:
    """Which cases each side has."""

    sides: dict[str, SideSurvey]


@dataclass(frozen=True)
class Launch:
    side: str
    cases: list[str] | None
    """The cases it speaks for; None for all of its side's."""
    started: float
    seconds: float
    output: dict[str, str]
    """The harness's files, untouched but for secrets."""
    failure: str | None = None
    timed_out: bool = False
    log: str = ""

    @staticmethod
    def stored(output: Output) -> dict[str, str]:
        return {name: data.decode(errors="surrogateescape") for name, data in output.items()}

    @property
    def files(self) -> Output:
        return {name: text.encode(errors="surrogateescape") for name, text in self.output.items()}


@dataclass(frozen=True)
class Round:
    """Launches made back to back, in this order. They are stored together or not at all."""

    launches: list[Launch]
    warm_up: bool


@dataclass(frozen=True)
class Exhausted:
    """The job stopped because it had used this budget."""

    budget: float


Record = Job | Survey | Round | Exhausted


class Journal:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "journal.jsonl"

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def append(self, record: Record) -> None:
        line = json.dumps({"type": type(record).__name__.lower(), **vars(record)}, default=vars)
        with self.path.open("a+b") as file:
            end = file.seek(0, os.SEEK_END)
            is_torn = end and os.pread(file.fileno(), 1, end - 1) != b"\n"
            file.write(f"{chr(10) if is_torn else ''}{line}\n".encode())

    def records(self, *, with_rounds: bool = True) -> Iterator[Record]:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            for line in file:
                if with_rounds or not line.startswith(_ROUND_START):
                    try:
                        fields = json.loads(line)
                    except ValueError:
                        continue  # Torn by a kill or a full disk: it costs only itself.
                    yield self._record(fields)

    def _record(self, fields: dict[str, Any]) -> Record:
        kind = fields.pop("type")
        if kind == "job":
            if fields["format"] > FORMAT:
                raise InputError(
                    f"{self.path} was written by a newer Abreast. Upgrade, or measure with --fresh."
                )
            return Job(machine=Machine(**fields.pop("machine")), **fields)
        if kind == "survey":
            return Survey({side: SideSurvey(**found) for side, found in fields["sides"].items()})
        if kind == "round":
            return Round([Launch(**launch) for launch in fields["launches"]], fields["warm_up"])
        return Exhausted(**fields)
