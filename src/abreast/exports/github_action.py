"""For github-action-benchmark, which takes one file for each direction."""

import json

from abreast.exports.sheet import Measured, Sheet
from abreast.reports.formatting import count


def smaller_is_better(sheet: Sheet, side: str) -> str:
    return _entries(sheet, side, "lower")


def bigger_is_better(sheet: Sheet, side: str) -> str:
    return _entries(sheet, side, "higher")


def _entries(sheet: Sheet, side: str, direction: str) -> str:
    cases = (case for case in sheet.side(side) if case.result.direction == direction)
    return json.dumps([_entry(case) for case in cases], indent=1) + "\n"


def _entry(case: Measured) -> dict[str, object]:
    # It compares bare numbers, so the unit must never follow the value.
    unit, factor = ("ns", 1e9) if case.result.unit == "s" else (case.result.unit, 1)
    return {
        "name": case.label,
        "unit": unit,
        "value": float(f"{case.value * factor:.12g}"),
        "range": f"± {(max(case.launches) - min(case.launches)) / 2 * factor:.3g}",
        "extra": count(len(case.launches), "launch", "launches"),
    }
