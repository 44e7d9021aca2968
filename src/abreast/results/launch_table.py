"""The tidy table of launches, as CSV."""

import csv
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

from abreast.files import writing
from abreast.verdicts.table import Pace, Reading, Row

COLUMNS = (
    *("platform", "benchmark", "variant", "job", "launch", "pair", "side"),
    *("case", "metric", "unit", "value", "direction", "status", "note"),
    *Pace._fields,
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


class Writer:
    def __init__(self, file: TextIO, result: Sequence[str]) -> None:
        self._result = [as_text(name) for name in result]
        self._csv = csv.writer(file)
        self._csv.writerow(COLUMNS)

    def add(self, row: Row) -> None:
        r = row.reading
        place = (*self._result, row.job, row.launch, row.pair, row.side)
        names = map(as_text, (r.case, r.metric, r.unit))
        self._csv.writerow(
            (*place, *names, r.value, r.direction, r.status, as_text(r.note), *row.pace)
        )


def read(path: Path) -> Iterator[tuple[tuple[str, ...], Row]]:
    """Each row with its platform, benchmark and variant."""
    csv.field_size_limit(2**30)
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        next(rows)
        for *cells, seconds, repetitions, shuffled in rows:
            *place, job, launch, pair, side, case, metric, unit, value, direction, status, note = (
                cells
            )
            case, metric, unit, note = (c.removeprefix("'") for c in (case, metric, unit, note))
            number = float(value) if value else None
            reading = Reading(case, metric, unit, number, direction or None, status, note)
            yield (
                tuple(name.removeprefix("'") for name in place),
                Row(
                    int(job),
                    int(launch) if launch else None,
                    int(pair) if pair else None,
                    side,
                    reading,
                    Pace(float(seconds), int(repetitions), shuffled == "True"),
                ),
            )


def concatenate(parts: Iterable[Path], whole: Path) -> None:
    with writing(whole) as target:
        csv.writer(target).writerow(COLUMNS)
        for part in parts:
            with part.open(encoding="utf-8", newline="") as source:
                source.readline()
                shutil.copyfileobj(source, target)
