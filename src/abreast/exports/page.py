"""The HTML report: one file that needs no network."""

import shlex
from contextlib import suppress
from typing import Any

from abreast.exports.sheet import Place, Sheet
from abreast.reports import conditions, pages, scaling
from abreast.reports.formatting import printable
from abreast.reports.summary import Summary
from abreast.results.comparison import CaseResult, Heading, ResultSummary, exact_filter
from abreast.results.details import Details
from abreast.results.layout import DETAILS, result_path
from abreast.verdicts.table import EVERY_CASE, SIDES, Row

Times = dict[tuple[float, ...], int]
"""Numbers each series of times, which the cases of one launch share."""
_MOST_OUTPUT_BYTES = 8_000_000
_MOST_LAUNCHES = 1000


def write(sheet: Sheet) -> str:
    comparison = sheet.comparison
    summary = Summary(comparison)
    numbers = {result.names: number for number, result in enumerate(comparison.results)}
    details = {result.names: _details(sheet, result.names) for result in comparison.results}
    outputs = _Outputs()
    times: Times = {}
    cases = [
        {
            **vars(line),
            "result": numbers[case.names],
            "unit": printable(case.unit),
            "numbers": [case.baseline, case.candidate, case.change, case.low, case.high],
            "note": printable(case.note),
            "filter": "" if case.case.endswith(EVERY_CASE) else shlex.quote(exact_filter([case])),
            "launches": [
                _launches(sheet.launches(case, s), details[case.names], times) for s in SIDES
            ],
            "outputs": outputs.of(case, details[case.names]),
        }
        for case, line in zip(comparison.cases, summary.lines, strict=True)
    ]
    data = {
        "cases": cases,
        "results": [_result(comparison, one, details[one.names]) for one in comparison.results],
        "outputs": outputs.kept,
        "times": list(times),
        "curves": [
            {**vars(curve), "name": printable(curve.name)}
            for curve in scaling.curves(comparison.cases)
        ],
    }
    return pages.render("report", summary=summary, data=data)


def _details(sheet: Sheet, names: Place) -> Details | None:
    """The sheet is a whole comparison's, one result's, or of a diff, which has none."""
    for folder in (sheet.folder / result_path(*names), sheet.folder) if sheet.folder else ():
        with suppress(OSError, ValueError):
            return Details.read(folder / DETAILS)
    return None


def _launches(rows: list[Row], details: Details | None, times: Times) -> tuple[int, list[float]]:
    """The index of their times, or else of their numbers; and their values."""
    rows = rows[:: 1 + len(rows) // _MOST_LAUNCHES]
    numbers = [row.launch or 0 for row in rows]
    own = tuple([details.started[number - 1] for number in numbers] if details else numbers)
    return times.setdefault(own, len(times)), [float(f"{row.reading.value:.5g}") for row in rows]


def _result(heading: Heading, result: ResultSummary, details: Details | None) -> dict[str, Any]:
    only = result.names_by_key
    if "platform" in heading.contrast.get("candidate", {}):
        del only["platform"]
    repeat = [*heading.command, *(f"--{key}={name}" for key, name in only.items()), "--fresh"]
    own_env = {SIDES[0]: heading.env if heading.baseline_env is None else heading.baseline_env}
    return {
        "names": [printable(name) for name in result.names],
        "machine": conditions.facts(result),
        "environment": conditions.joined(
            {
                side: {
                    **(details.settings[side] if details else {}),
                    **own_env.get(side, heading.env),
                }
                for side in SIDES
            }
        ),
        "repeat": shlex.join(repeat) if heading.command else "",
        "isTimed": bool(details),
    }


class _Outputs:
    """Cases come worst first, so those keep their output where not all can."""

    def __init__(self) -> None:
        self.kept: list[list[str]] = []
        self._indices: dict[tuple[Place, int], int] = {}
        self._bytes = 0

    def of(self, case: CaseResult, details: Details | None) -> list[int | None]:
        last = details.last.get(case.case, {}) if details else {}
        return [
            self._index(case.names, last[s], details) if details and s in last else None
            for s in SIDES
        ]

    def _index(self, place: Place, number: int, details: Details) -> int:
        if (place, number) not in self._indices:
            self._indices[place, number] = len(self.kept)
            launch = details.launches[number]
            self._bytes += len(launch.output)
            is_room = self._bytes < _MOST_OUTPUT_BYTES
            output = launch.output if is_room else f"Left out for size; see the result's {DETAILS}."
            self.kept.append([launch.command, output])
        return self._indices[place, number]
