"""The stored form of a series: one JSON record a line, only ever appended.

This is a stored format. A change to a record needs a new FORMAT, a migration and a sample in
tests/fixtures.
"""

import json
import os
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from abreast.errors import InputError
from abreast.harnesses.content import Output
from abreast.machines.hardware import Machine
from abreast.verdicts.names import in_program
from abreast.verdicts.table import Pace

FORMAT = 4
_ROUND_START = b'{"type": "round"'


@dataclass(frozen=True)
class Job:
    """Opens the records that one job adds."""

    started: str
    machine: Machine
    case_seconds: float
    """The length of a long launch."""
    selection: list[str | None]
    format: int = FORMAT


@dataclass(frozen=True)
class SideSurvey:
    cases: list[str] = field(default_factory=list)
    """As the side itself names them."""
    program_sha256: str | None = None
    failure: str | None = None
    log: str = ""
    startup_seconds: float = 0
    """Of the quickest listing, which starts the program and measures nothing."""
    programs: dict[str, "SideSurvey"] = field(default_factory=dict)
    """By name, where the benchmark has several."""
    binaries: str | None = None
    """A digest of the executable and of the build's libraries that it loads."""
    is_spared: bool = False
    """It is not launched, since the other side's is the same and nothing else counts."""
    toolchain: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def parts(self) -> dict[str, "SideSurvey"]:
        return {"": self, **self.programs}

    @property
    def program_of(self) -> dict[str, str]:
        """By the side's own name for each case."""
        parts = self.parts.items()
        return {in_program(name, case): name for name, part in parts for case in part.cases}


@dataclass(frozen=True)
class Survey:
    """Which cases each side has."""

    sides: dict[str, SideSurvey]

    @property
    def identical(self) -> dict[str, bool]:
        """The programs whose binaries are the same on both sides, and whether each was spared."""
        first, second = (found.parts for found in self.sides.values())
        return {
            name: part.is_spared
            for name, part in first.items()
            if part.binaries and name in second and part.binaries == second[name].binaries
        }

    @property
    def startup_seconds(self) -> float:
        return max(
            statistics.median(part.startup_seconds for part in found.programs.values() or [found])
            for found in self.sides.values()
        )


@dataclass(frozen=True)
class Launch:
    side: str
    cases: list[str] | None
    """The cases it speaks for; None for all of its program's."""
    started: float
    seconds: float
    output: dict[str, str]
    """The harness's files, untouched but for secrets."""
    failure: str | None = None
    timed_out: bool = False
    log: str = ""
    threaded: bool = False
    peak_memory: int | None = None
    program: str = ""
    gpu_events: list[str] = field(default_factory=list)
    """Throttling and foreign processes, as seen while it ran."""
    command: str = ""
    """As one would type it in a shell."""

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
    case_seconds: float = 0
    repetitions: int = 1
    shuffled: bool = False
    disturbances: list[str] = field(default_factory=list)
    """If there are any, the round is set aside."""

    @property
    def pace(self) -> Pace:
        return Pace(self.case_seconds, self.repetitions, self.shuffled)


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
        job: Job | None = None
        with self.path.open("rb") as file:
            for line in file:
                if with_rounds or not line.startswith(_ROUND_START):
                    try:
                        fields = json.loads(line)
                    except ValueError:
                        continue  # Torn by a kill or a full disk: it costs only itself.
                    if job and job.format == 1 and fields["type"] == "round":
                        fields["case_seconds"] = job.case_seconds  # One length served all.
                    record = self._record(fields)
                    job = record if isinstance(record, Job) else job
                    yield record

    def _record(self, fields: dict[str, Any]) -> Record:
        kind = fields.pop("type")
        if kind == "job":
            if fields["format"] > FORMAT:
                raise InputError(
                    f"{self.path} was written by a newer Abreast. Upgrade, or measure with --fresh."
                )
            return Job(machine=Machine(**fields.pop("machine")), **fields)
        if kind == "survey":
            return Survey(_side_surveys(fields["sides"]))
        if kind == "round":
            return Round([Launch(**launch) for launch in fields.pop("launches")], **fields)
        return Exhausted(**fields)


def _side_surveys(stored: dict[str, Any]) -> dict[str, SideSurvey]:
    return {
        name: SideSurvey(programs=_side_surveys(found.pop("programs", {})), **found)
        for name, found in stored.items()
    }
