"""The `&&&& PERF` lines of CCCL's run.py, under the names that it would print."""

import re

from abreast.exports.sheet import Sheet, distinct


def write(sheet: Sheet, side: str) -> str:
    cases = [case for case in sheet.side(side) if case.result.direction]
    lines = ["RUNNING bench"]
    for name, case in zip(distinct(_name(case.label) for case in cases), cases, strict=True):
        sign = "-" if case.result.direction == "lower" else "+"
        unit = "sec" if case.result.unit == "s" else re.sub(r"\s", "_", case.result.unit) or "value"
        lines.append(f"PERF {name} {case.value!r} {sign}{unit}")
    lines += [f"FAILED {_name(sheet.name(case))}" for case in sheet.failures(side)] or [
        "PASSED bench"
    ]
    return "".join(f"&&&& {line}\n" for line in lines)


def _name(case: str) -> str:
    spelled = re.sub(r" \| Device=0 ?", "-", case).replace("=2^", "[pow2]=").replace(" ", "___")
    return re.sub(r"\W", "_", spelled)
