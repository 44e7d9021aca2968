"""For benchstat: one line for each launch of a case."""

import itertools
import re
from collections import defaultdict

from abreast.exports.sheet import Measured, Sheet, distinct
from abreast.reports.formatting import printable


def write(sheet: Sheet, side: str) -> str:
    cases: defaultdict[str, list[Measured]] = defaultdict(list)
    for case in sorted(sheet.side(side), key=lambda case: not case.is_headline):
        cases[case.name].append(case)
    directions = {_unit(m): m.result.direction for metrics in cases.values() for m in metrics}
    lines = [f"Unit {unit} better={better}" for unit, better in directions.items() if better]
    for name, metrics in zip(distinct(map(_name, cases)), cases.values(), strict=True):
        for launch in itertools.zip_longest(*map(_cells, metrics)):
            lines.append(" ".join([name, "1", *filter(None, launch)]))
    failures = [f"--- FAIL: {_name(sheet.name(case))}" for case in sheet.failures(side)]
    return "\n".join([*lines, *failures, "FAIL" if failures else "PASS", ""])


def _name(case: str) -> str:
    name = _word(case).removeprefix("Benchmark")
    return f"Benchmark{'_' if name[:1].islower() else ''}{name}"


def _unit(case: Measured) -> str:
    unit = "ns/op" if case.result.unit == "s" else case.result.unit
    parts = [unit or case.result.metric] if case.is_headline else [case.result.metric, unit]
    return _word("-".join(dict.fromkeys(filter(None, parts))))


def _cells(case: Measured) -> list[str]:
    factor = 1e9 if case.result.unit == "s" else 1
    return [f"{value * factor:.12g} {_unit(case)}" for value in case.launches]


def _word(text: str) -> str:
    return printable(re.sub(r"\s", "_", text))
