"""For the Rust tools: cargo-criterion's messages, criterion-table's input, critcmp's baselines."""

import json
import math
import statistics
from collections.abc import Iterable
from typing import Any

from abreast.exports.sheet import Measured, Sheet
from abreast.harnesses.format import numbered
from abreast.verdicts.table import SIDES

_Z_95 = 1.96


def messages(sheet: Sheet, side: str) -> str:
    """Under the side's own ids, but for those that criterion-table would refuse."""
    cases = [case for case in sheet.side(side) if case.is_time]

    def accepted(case: Measured) -> str:
        parts = case.own_name.split("/")
        if len(parts) == 1:
            return _cell(_table(case), sheet.label(side), parts)
        return _cell(parts[0], parts[1], parts[2:])

    ids = numbered(map(accepted, cases))
    return _lines(_message(case, one) for case, one in zip(cases, ids, strict=True))


def table_input(sheet: Sheet) -> str:
    """A table for each benchmark, a row for each case, and the baseline as the first column."""
    sides = {side: [case for case in sheet.side(side) if case.is_time] for side in SIDES}
    names = dict.fromkeys(case.name for cases in sides.values() for case in cases)
    rows = dict(zip(names, numbered(_plain(name) for name in names), strict=True))
    return _lines(
        _message(case, _cell(_table(case), sheet.label(side), [rows[case.name]]))
        for side, cases in sides.items()
        for case in cases
    )


def critcmp_baseline(sheet: Sheet, side: str) -> str:
    benchmarks = {
        case.name: {
            "baseline": side,
            "fullname": f"{side}/{case.name}",
            "criterion_benchmark_v1": {
                **dict.fromkeys(["group_id", "full_id", "directory_name"], case.name),
                **dict.fromkeys(["function_id", "value_str", "throughput"]),
            },
            "criterion_estimates_v1": {
                name: {
                    "confidence_interval": {"confidence_level": 0.95, **_bounds(value, error)},
                    "point_estimate": value,
                    "standard_error": error,
                }
                for name, (value, error) in _estimates(case).items()
            },
        }
        for case in sheet.side(side)
        if case.is_time
    }
    return json.dumps({"name": side, "benchmarks": benchmarks}, indent=1) + "\n"


def _table(case: Measured) -> str:
    return case.result.benchmark or "Benchmarks"


def _cell(table: str, column: str, row: list[str]) -> str:
    return "/".join(map(_plain, [table, column, *(["/".join(row)] if row else [])]))


def _plain(part: str) -> str:
    """Criterion-table cuts an id at each slash, and does not escape a table's bars."""
    return part.replace("/", "\N{DIVISION SLASH}").replace("|", "\N{BROKEN BAR}")


def _message(case: Measured, accepted_id: str) -> dict[str, Any]:
    estimates = {
        name: {"estimate": value, **_bounds(value, error), "unit": "ns"}
        for name, (value, error) in _estimates(case).items()
    }
    return {
        "reason": "benchmark-complete",
        "id": accepted_id,
        "full_id": case.own_name,
        "report_directory": "",
        "iteration_count": [1] * len(case.launches),
        "measured_values": [seconds * 1e9 for seconds in case.launches],
        "unit": "ns",
        "throughput": [],
        "typical": estimates["median"],
        **{name: estimates[name] for name in ("mean", "median", "median_abs_dev")},
        "slope": None,
        "change": None,
    }


def _estimates(case: Measured) -> dict[str, tuple[float, float]]:
    """Nanoseconds and their standard error. The tools show the mean, so it too is the report's."""
    value, times = case.value * 1e9, [seconds * 1e9 for seconds in case.launches]
    mean = statistics.fmean(times)
    deviation = math.hypot(*(time - mean for time in times)) / math.sqrt(max(1, len(times) - 1))
    error = deviation / math.sqrt(len(times))
    return {
        **dict.fromkeys(["mean", "median"], (value, error)),
        "median_abs_dev": (statistics.median(abs(time - value) for time in times), error),
        "std_dev": (deviation, error),
    }


def _bounds(value: float, error: float) -> dict[str, float]:
    return {"lower_bound": max(0, value - _Z_95 * error), "upper_bound": value + _Z_95 * error}


def _lines(objects: Iterable[object]) -> str:
    return "".join(json.dumps(one, separators=(",", ":")) + "\n" for one in objects)
