"""Rust's own `#[bench]`, through what it prints. Criterion's bencher format is read too."""

import re
from collections.abc import Iterator
from dataclasses import replace

from abreast.harnesses.content import Content, OutputError
from abreast.harnesses.criterion import LISTED, cargo_bench
from abreast.harnesses.format import failed, measured, numbered, unfinished
from abreast.harnesses.harness import Ask, Harness, Invocation, Listed, Request
from abreast.harnesses.units import base_unit
from abreast.verdicts.table import Reading

_RUNNING = re.compile(r"(?m)^ *running \d+ tests? *$")
_TEST = re.compile(r"test (.+?) \.\.\.(?: (.*))?")
_RESULT = re.compile(r"bench: +(\d[\d,]*(?:\.\d+)?) (\S+/iter)\b")


class Libtest(Harness):
    name = "libtest"
    rank = 53
    rust_sign = r"#\[bench\]"
    prints_results = True

    def list_cases(self, ask: Ask, request: Request) -> dict[str, Listed]:
        return dict.fromkeys(LISTED.findall(ask(cargo_bench(request, ["--list"]))), Listed())

    def invocation(self, request: Request) -> Invocation:
        selection = [] if request.cases is None else ["--exact", *request.cases]
        return cargo_bench(request, [*request.unless_given({"--color": "never"}), *selection])

    def recognises(self, content: Content) -> bool:
        return bool(_RESULT.search(content.text))

    def readings(self, content: Content) -> Iterator[Reading]:
        blocks = _RUNNING.split(content.text)
        found = [reading for block in blocks for reading in _readings(block)]
        # Several executables may use one name.
        for case, reading in zip(numbered(r.case for r in found), found, strict=True):
            yield replace(reading, case=case)
        if any("test result:" not in block for block in blocks[1:]):
            yield unfinished("'test result'")
        elif "error: bench failed" in content.text and all(r.status == "ok" for r in found):
            yield unfinished("cargo has run all benches")


def _readings(block: str) -> Iterator[Reading]:
    case = None
    for line in map(str.strip, block.split("\n")):
        if test := _TEST.fullmatch(line):
            if case:
                yield failed(case, "it reported no time")
            case, line = test[1].strip(), test[2] or ""
        # What a case prints comes between its name and its result.
        if case and (result := _RESULT.search(line)):
            unit = base_unit(result[2])
            value = float(result[1].replace(",", "")) * unit.factor
            yield measured(case, unit.metric, unit.name, value, unit.direction or "lower")
            case = None
        elif case and re.fullmatch(r"ok|ignored(, .*)?|FAILED", line):
            yield from [failed(case, "it reported FAILED")] if line == "FAILED" else []
            case = None
    if case:
        raise OutputError(f"was cut short in the line of {case}. Measure again")
