"""Finds the data in what a harness wrote, as people really save it."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from abreast.files import encodable

MAX_OUTPUT_BYTES = 128 * 2**20
ONLY_FILE = "output"
"""The name under which a harness's single file is kept."""

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_CI_TIMESTAMP = re.compile(r"(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z ")
_JSON_START = re.compile(r'(?m)^[ \t]*(?=\{\s*(?:["}]|\Z)|\[\s*(?:\{\s*(?:["}]|\Z)|\]|\Z))')
_STRING_OR_NON_FINITE = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|-?\b(inf|nan|NaN)\b')

Output = Mapping[str, bytes]
"""What a launch wrote, by file name."""


class OutputError(Exception):
    """The output cannot be read; the message completes "the output ..."."""


def read_files(paths: Mapping[str, Path]) -> Output:
    files, room = {}, MAX_OUTPUT_BYTES
    for name, path in paths.items():
        with path.open("rb") as file:
            # A pipe has no size to ask for.
            files[name] = b"" if path.stat().st_size > room else file.read(room + 1)
        room -= max(len(files[name]), path.stat().st_size)
        if room < 0:
            raise OutputError(f"is larger than {MAX_OUTPUT_BYTES >> 20} MiB. Report fewer cases")
    return files


class Content:
    """One launch's files. Each view of them is made once, however many formats look at it."""

    def __init__(self, files: Output) -> None:
        self.files = files

    def part(self, name: str) -> "Content":
        return Content({ONLY_FILE: self.files[name]})

    @property
    def is_empty(self) -> bool:
        return all(not data or data.isspace() for data in self.files.values())

    @cached_property
    def text(self) -> str:
        """Without what a terminal or a CI log adds."""
        data = self.files.get(ONLY_FILE, b"")
        text = data.decode(json.detect_encoding(data), errors="replace")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        if "\x1b" in text:
            text = _COLOUR.sub("", text)
        return _CI_TIMESTAMP.sub("", text) if _CI_TIMESTAMP.search(text, 0, 10_000) else text

    @cached_property
    def documents(self) -> list[Any]:
        """The JSON objects and lists that begin a line. Other lines are taken for a log's."""
        try:
            try:
                return list(_documents(self.text))
            except json.JSONDecodeError:
                # C and C++ print inf and nan bare.
                spelled = _STRING_OR_NON_FINITE.sub(lambda m: "NaN" if m[1] else m[0], self.text)
                return list(_documents(spelled))
        except json.JSONDecodeError as error:
            is_cut = not error.doc[error.pos :].strip().count("\n") and not (
                error.doc[error.pos :].rstrip().endswith(("]", "}"))
            )
            advice = (
                "It was cut short" if is_cut else "Remove comments, stray commas and other text"
            )
            raise OutputError(f"is not JSON (line {error.lineno}: {error.msg}). {advice}") from None
        except (ValueError, RecursionError) as error:
            raise OutputError(f"is not readable JSON: {error}") from None

    def objects(self, *keys: str) -> list[dict[str, Any]]:
        """The documents that have these keys."""
        return [d for d in self.documents if isinstance(d, dict) and all(k in d for k in keys)]

    def table(self, header: re.Pattern[str]) -> "Table":
        """From the first line that `header` matches. Its first group is the delimiter."""
        found = header.search(self.text)
        if not found:
            raise OutputError("has no table of results")
        return Table(self.text[found.start() :], found[1], self.text.count("\n", 0, found.start()))


class Table:
    def __init__(self, text: str, delimiter: str, lines_before: int) -> None:
        self._rows = csv.reader(io.StringIO(text), delimiter=delimiter)
        self._lines_before = lines_before
        self.delimiter = delimiter
        self._open_line = 0 if text.endswith("\n") else text.count("\n") + 1
        self._decimal_marks: set[str] = set()

    def __iter__(self) -> Iterator[list[str]]:
        try:
            for row in self._rows:
                if any(cells := [cell.strip() for cell in row]):
                    yield cells
                elif row == [""]:
                    self.pass_over()
        except csv.Error as error:
            raise self.error(f"is not CSV: {error}") from None

    def number(self, cell: str) -> float:
        """A spreadsheet that parts cells by semicolons may write decimal commas."""
        if self.delimiter != ",":
            self._decimal_marks.update(mark for mark in ".," if mark in cell)
            if len(self._decimal_marks) > 1:
                raise self.error(f"has '{cell}', but . and , cannot both be the decimal mark")
            cell = cell.replace(",", ".")
        try:
            return float(cell)
        except ValueError:
            raise self.error(f"has '{cell[:40]}' where a plain number is due") from None

    def pass_over(self) -> None:
        """For a line that is no row: a log's, unless the file ends in the middle of it."""
        if self._rows.line_num == self._open_line:
            raise self.cut_short()

    def cut_short(self) -> OutputError:
        return self.error("lacks fields, so it was cut short")

    def error(self, problem: str) -> OutputError:
        line = self._lines_before + self._rows.line_num
        return OutputError(f"is damaged: line {line} {problem}. Correct it, or measure again")


def text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected text, not {str(value)[:40]}")
    return value if value.isascii() else encodable(value)


def _documents(text: str) -> Iterator[Any]:
    decode: Callable[[str, int], tuple[Any, int]] = json.JSONDecoder().raw_decode
    end = 0
    while start := _JSON_START.search(text, end):
        document, end = decode(text, start.end())
        yield document
