"""The `&&&& PERF` lines of CCCL's run.py."""

import re
from collections.abc import Iterator

from abreast.harnesses.content import Content, OutputError
from abreast.harnesses.format import Format, failed, measured, unfinished
from abreast.harnesses.units import base_unit
from abreast.verdicts.table import Reading

_LINE = re.compile(r"(?m)(?:&&&& (RUNNING|PERF|PASSED|FAILED)|#### (ERROR))\b[ \t]*(.*)")
_PERF = re.compile(r"(\S+)\s+(\S+)\s+([-+])(\S+)\s*")
_ERROR = re.compile(r"exception occurr?ed while running (\S+): (.*)")


class CcclPerf(Format):
    name = "cccl-perf"
    rank = 51

    def recognises(self, content: Content) -> bool:
        return any(found[1] for found in _LINE.finditer(content.text))

    def readings(self, content: Content) -> Iterator[Reading]:
        is_running = False
        for kind, _, rest in _LINE.findall(content.text):
            if is_running and kind == "RUNNING":
                yield unfinished("'&&&& PASSED'")
            is_running = kind == "RUNNING" or (is_running and kind not in ("PASSED", "FAILED"))
            if kind == "PERF":
                yield _reading(rest)
            elif kind == "FAILED":
                yield failed(rest.strip() or "bench", "it did not build or run")
            elif not kind and (error := _ERROR.match(rest)):  # The log still ends in PASSED.
                yield failed(error[1], error[2])
        if is_running:
            yield unfinished("'&&&& PASSED'")


def _reading(line: str) -> Reading:
    fields = _PERF.fullmatch(line)
    if not fields or fields[4] == "se":
        raise OutputError(f"was cut short or damaged at '&&&& PERF {line[:80]}'. Measure again")
    case, value, sign, typed = fields.groups()
    unit, direction = base_unit(typed), "lower" if sign == "-" else "higher"
    return measured(case, unit.metric, unit.name, float(value) * unit.factor, direction)
