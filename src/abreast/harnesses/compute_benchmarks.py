"""Intel's compute-benchmarks, through the CSV that it prints."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from abreast.harnesses.content import Content, Table
from abreast.harnesses.format import failed, measured, skipped
from abreast.harnesses.harness import Ask, Harness, Invocation, Listed, Request, has_flag
from abreast.harnesses.units import Unit, base_unit
from abreast.verdicts.table import EVERY_CASE, HEADLINES, TIME, Reading

_HEADER = re.compile(r'(?m)^ *"?TestCase"? *([,;\t]) *"?Mean"? *\1 *"?Median')
_CASE = re.compile(r"(\w+)\(api=(\w+) ?(.*)\)")
_LISTED = re.compile(rf"(?m)^ *({_CASE.pattern})(?= +\[| *$)")
_LABEL = re.compile(r"(.*)\[([^\[]*)\]")
_COMPLAINT = re.compile(r"(?m)^(FAILED assertion|\[  FAILED  \]).*")
_STATUS = re.compile(r"[A-Z_]{4,}( \(API\))?")
_SKIPS = ("NO_SUPPORT", "NO_SUPPORT (API)", "NO_IMPLEMENT", "NOOP")
_NOT_SELECTED = ("SKIPPED", "FILTERED_OUT")
_FILTERS = ("--testFilter", "--argFilter")
_APIS_BY_FLAG = ("ocl", "l0", "sycl", "omp")  # --api refuses the others.
_FIELDS = 8


class _Row(NamedTuple):
    label: str
    unit: Unit
    value: float


class ComputeBenchmarks(Harness):
    name = "compute-benchmarks"
    rank = 30
    prints_results = True
    most_cases = 1
    when_empty = "Check that it is one of compute-benchmarks' executables"

    def list_cases(self, ask: Ask, request: Request) -> dict[str, Listed]:
        listing = ask(Invocation(request.unless_given({"--noop": None, "--noHeaders": None})))
        cases = {}
        for case, test, api, parameters in _LISTED.findall(listing):
            # Filters compare the printed text, which --test does not always take back.
            args = [f"--testFilter={test}", *([f"--argFilter={parameters}"] if parameters else [])]
            args = [] if request.has_flag("--test") else args
            args += request.unless_given({"--api": api} if api in _APIS_BY_FLAG else {})
            cases[case] = Listed(tuple(args))
        return cases

    def invocation(self, request: Request) -> Invocation:
        # It refuses a repeated flag.
        args = request.unless_given(
            {"--csv": None, "--noHeaders": None, "--printAllResults": None, "--iterations": "100"}
        )
        args += [arg for listed in (request.cases or {}).values() for arg in listed.args]
        return Invocation(args, keep=_passed_on)

    def recognises(self, content: Content) -> bool:
        return bool(_HEADER.search(content.text))

    def readings(self, content: Content) -> Iterator[Reading]:
        table = content.table(_HEADER)
        rows: defaultdict[str, list[_Row]] = defaultdict(list)
        for cells in table:
            if cells[0] == "TestCase" or not (re.match(r"\w+\(", cells[0]) or cells[_FIELDS - 1 :]):
                table.pass_over()
                continue
            case, fields = _split(table, cells)
            if not _STATUS.fullmatch(status := fields[0]):
                rows[case].append(_row(table, fields))
                continue
            if fields != [status] * (_FIELDS - 1):
                table.pass_over()
            if status not in _NOT_SELECTED:
                yield (skipped if status in _SKIPS else failed)(case, f"it reported {status}")
        for case, own in rows.items():
            yield from _readings(case, own)
        if complaint := _COMPLAINT.search(content.text):  # Its row may still hold numbers.
            yield failed(EVERY_CASE, complaint[0])


def _passed_on(words: Sequence[str]) -> list[str]:
    return [word for word in words if not has_flag([word], *_FILTERS, "--noColumnNames")]


def _split(table: Table, cells: list[str]) -> tuple[str, list[str]]:
    """Nothing is quoted, so a name may span cells."""
    ends = next((i for i, cell in enumerate(cells, 1) if cell.endswith(")")), 1)
    if len(cells) - ends < _FIELDS - 2:
        raise table.cut_short()
    return table.delimiter.join(cells[:ends]), cells[ends:]


def _row(table: Table, fields: list[str]) -> _Row:
    if not (label := _LABEL.fullmatch("".join(fields[6:7]))):
        raise table.cut_short()
    return _Row(label[1].strip(), base_unit(label[2]), table.number(fields[1]))


def _readings(case: str, rows: list[_Row]) -> Iterator[Reading]:
    """The headline is the case's own time, or else its first row."""
    main = min(rows, key=lambda row: row.unit.metric != TIME or row.label not in ("", TIME))
    for row in sorted(rows, key=lambda row: row is not main):
        metric = row.label or row.unit.name
        metric = f"counter {metric}" if metric in HEADLINES else metric
        metric = row.unit.metric if row[:2] == main[:2] else metric
        yield measured(case, metric, row.unit.name, row.value * row.unit.factor, row.unit.direction)
