"""Divan, through the tree that it prints: it writes no file."""

import re
from collections.abc import Iterator

from abreast.harnesses.content import Content
from abreast.harnesses.criterion import cargo_bench
from abreast.harnesses.format import numbered, timed, unfinished
from abreast.harnesses.harness import Ask, Harness, Invocation, Listed, Request
from abreast.harnesses.units import base_unit
from abreast.verdicts.table import Reading

_HEADER = re.compile(r"(?m)^\S+ +fastest +│ slowest +│ median +│")
_ROOT = re.compile(r"(\w+) +(?:fastest +)?│")
_BRANCH = re.compile(r"((?:│  |   )*)[├╰]─ (.*)")
_FASTEST = re.compile(r" +[\d.]+ \w+ *$")
_COLUMNS = 6
_LONG_UNITS = {"m": 60.0, "d": 86400.0}


class Divan(Harness):
    name = "divan"
    rust_sign = r"\bdivan::"
    case_seconds = 0.016
    length_flags = ("--min-time", "--max-time", "--sample-count")
    prints_results = True

    def list_cases(self, ask: Ask, request: Request) -> dict[str, Listed]:
        """Its list leaves out arguments and threads. A launch of one iteration tells them."""
        once = request.unless_given({"--sample-count": "1", "--sample-size": "1"})
        printed = ask(cargo_bench(request, [*request.unless_given({"--color": "never"}), *once]))
        return {reading.case: Listed() for reading in _readings(printed)}

    def invocation(self, request: Request) -> Invocation:
        args = request.unless_given({"--color": "never"})
        if not request.has_flag(*self.length_flags):
            # No --max-time: calibrating the timer would use it up, and leave one cold iteration.
            seconds = (request.case_seconds or self.case_seconds) * request.repetitions
            args += [f"--min-time={seconds:g}", "--sample-count=10"]
        # Thread counts cannot be selected.
        paths = {re.sub(r"(::t=\d+)?( #\d+)?$", "", case): None for case in request.cases or {}}
        return cargo_bench(request, [*args, *(["--exact", *paths] if paths else [])])

    def recognises(self, content: Content) -> bool:
        return bool(_HEADER.search(content.text))

    def readings(self, content: Content) -> Iterator[Reading]:
        yield from _readings(content.text)
        if not re.search(r"(?m)^╰─ ", content.text):
            yield unfinished("the tree's last branch")


def _readings(text: str) -> list[Reading]:
    path: list[str] = []
    medians = []
    for line in text.split("\n"):
        if root := _ROOT.match(line):
            path = [root[1]]
        elif branch := _BRANCH.match(line):
            # From the right, since an argument may hold anything.
            name, *cells = branch[2].rsplit("│", _COLUMNS - 1)
            median = cells[1].split() if len(cells) == _COLUMNS - 1 else []
            name = _FASTEST.sub("", name) if median else name.rstrip()
            path = [*path[: len(branch[1]) // 3 + 1], name]
            if median:
                number, unit = median
                factor = _LONG_UNITS.get(unit) or base_unit(unit).factor
                medians.append(("::".join(path), float(number) * factor))
    cases = numbered(case for case, _ in medians)
    return [timed(case, seconds) for case, (_, seconds) in zip(cases, medians, strict=True)]
