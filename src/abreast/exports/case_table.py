"""The verdicts as CSV."""

import csv
import io

from abreast.exports.sheet import Sheet
from abreast.results.launch_table import as_text

_COLUMNS = (
    *("platform", "benchmark", "variant", "case", "metric", "unit", "direction"),
    *("baseline", "candidate", "change", "low", "high", "pairs", "verdict", "note"),
)


def write(sheet: Sheet) -> str:
    file = io.StringIO()
    table = csv.writer(file)
    table.writerow(_COLUMNS)
    for case in sheet.comparison.cases:
        cells = (getattr(case, column) for column in _COLUMNS)
        table.writerow(as_text(cell) if isinstance(cell, str) else cell for cell in cells)
    return file.getvalue()
