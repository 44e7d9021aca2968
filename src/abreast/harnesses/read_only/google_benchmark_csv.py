"""Google Benchmark's CSV."""

import re
from collections.abc import Iterator

from abreast.harnesses.content import Content, Table
from abreast.harnesses.format import Format
from abreast.harnesses.google_benchmark import Entry, entry_readings
from abreast.verdicts.table import Reading

_HEADER = re.compile(r'(?m)^ *"?name"? *([,;\t]) *"?iterations"? *\1 *"?real_time')
_TEXTS = ("name", "time_unit", "label", "error_occurred", "error_message")


class GoogleBenchmarkCsv(Format):
    name = "Google Benchmark's CSV"
    rank = 50

    def recognises(self, content: Content) -> bool:
        return bool(_HEADER.search(content.text))

    def readings(self, content: Content) -> Iterator[Reading]:
        return entry_readings(_entries(content.table(_HEADER)))


def _entries(table: Table) -> Iterator[Entry]:
    columns: list[str] = []
    for cells in table:
        if cells[:2] == ["name", "iterations"]:
            columns = cells
        elif len(cells) >= columns.index("error_message") + 1:
            yield _entry(table, dict(zip(columns, cells, strict=False)))
        elif cells[1:2] and re.fullmatch(r"\d*", cells[1]):
            raise table.cut_short()
        else:
            table.pass_over()


def _entry(table: Table, row: dict[str, str]) -> Entry:
    entry: Entry = {k: v if k in _TEXTS else table.number(v) for k, v in row.items() if k and v}
    if flag := entry.pop("error_occurred", "").lower():
        kind = (
            ("error_occurred", "error_message") if flag == "true" else ("skipped", "skip_message")
        )
        entry |= zip(kind, (True, entry.get("error_message")), strict=True)
    return entry
