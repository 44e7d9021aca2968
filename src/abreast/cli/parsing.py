"""abreast parse."""

import csv
import re
import sys
from pathlib import Path

from abreast.errors import InputError
from abreast.harnesses.format import Format
from abreast.harnesses.recognition import read_path, short_names
from abreast.harnesses.regex import LONE_CASE, Regex, check_pattern
from abreast.results.launch_table import as_text
from abreast.verdicts.table import EVERY_CASE


def print_readings(path: Path, pattern: str | None, unit: str | None) -> None:
    readings = read_path(path, format_of(pattern, unit)).readings
    names = short_names(readings)
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["case", "metric", "unit", "value", "status"])
    for r in readings:
        value = "" if r.value is None else f"{r.value:.15g}"
        table.writerow([*map(as_text, (names[r.case], r.metric, r.unit)), value, r.status])
        if r.case == EVERY_CASE and r.note:
            print(f"{path}: {r.note}.", file=sys.stderr)


def format_of(pattern: str | None, unit: str | None) -> Format | None:
    """None where the content tells."""
    if pattern is None:
        if unit is not None:
            raise InputError("--unit belongs to --pattern. Give both, or neither.")
        return None
    try:
        check_pattern(pattern, unit)
    except (ValueError, re.error, OverflowError, RecursionError) as error:
        raise InputError(f"--pattern: {error}") from None
    return Regex({LONE_CASE: pattern}, unit)
