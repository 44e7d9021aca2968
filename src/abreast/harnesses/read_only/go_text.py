"""What `go test -bench` prints."""

import re
from collections.abc import Iterator

from abreast.harnesses.content import Content, OutputError
from abreast.harnesses.format import Format, failed, measured, skipped, unfinished
from abreast.harnesses.units import base_unit, usual_direction
from abreast.verdicts.table import EVERY_CASE, TIME, Reading

_NAME = r"Benchmark(?![a-z])\S*"
_RESULT = re.compile(rf"(?m)^[ \t]*({_NAME})[ \t]+\d+[ \t]+[-+]?[\d.]")
_PROBLEM = re.compile(rf"--- (FAIL|SKIP): ({_NAME})")
_LONE_RESULT = re.compile(r"(?<!\S)\d+\s+[\d.]+ ns/op.*")
_LAST_LINE = re.compile(r"PASS$|ok\s|FAIL\b")


class GoText(Format):
    name = "go"
    rank = 52

    def recognises(self, content: Content) -> bool:
        return bool(_RESULT.search(content.text) or _PROBLEM.search(content.text))

    def hardware(self, content: Content) -> str:
        found = re.search(r"(?m)^cpu: (.*)", content.text)
        return found[1].strip() if found else ""

    def readings(self, content: Content) -> Iterator[Reading]:
        package = name = ""
        is_running = has_failure = False
        for line in map(str.strip, content.text.split("\n")):
            if line.startswith("pkg: "):
                package, is_running = f"{line[5:].strip()}.", True
            elif problem := _PROBLEM.search(line):
                make = failed if problem[1] == "FAIL" else skipped
                has_failure |= problem[1] == "FAIL"
                yield make(package + problem[2], f"it reported {problem[1]}", problem[2])
            elif _RESULT.match(line):
                name, _, *pairs = line.split()
                yield from _readings(package, name, pairs)
            elif _LAST_LINE.match(line):
                is_running = False
                if line.startswith("FAIL") and not has_failure:
                    yield failed(EVERY_CASE, "the run ended in FAIL, so cases may be missing")
            else:  # What a case prints comes between its name and its result.
                name = started[0] if (started := re.match(_NAME, line)) else name
                if name and (result := _LONE_RESULT.search(line)):
                    yield from _readings(package, name, result[0].split()[1:])
        last = content.text.rstrip().rpartition("\n")[2]
        if is_running or (re.match(_NAME, last) and not _RESULT.match(last)):
            yield unfinished("Go's 'PASS'")


def _readings(package: str, name: str, pairs: list[str]) -> Iterator[Reading]:
    typed_units = pairs[1::2]
    if len(pairs) % 2 or ("ns/op".startswith(pairs[-1]) and pairs[-1] != "ns/op"):
        raise OutputError(f"was cut short or damaged in a line of {name}. Measure again")
    units = [base_unit(typed) for typed in typed_units]
    main = next(
        (t for t, unit in zip(typed_units, units, strict=True) if unit.metric == TIME), None
    )
    for value, typed, unit in zip(pairs[::2], typed_units, units, strict=True):
        metric = unit.metric if typed == (main or typed_units[0]) else typed
        direction = unit.direction or usual_direction(unit.name)
        yield measured(
            package + name, metric, unit.name, float(value) * unit.factor, direction, name
        )
