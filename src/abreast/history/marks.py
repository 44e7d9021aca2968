"""A line's steps, with what interleaved comparisons have said of them."""

from dataclasses import dataclass
from typing import Literal

from abreast.history import steps
from abreast.history.records import Finding
from abreast.history.steps import Step
from abreast.history.timeline import Line

Standing = Literal["confirmed", "suspected", "dismissed"]
_CHANGED = ("regressed", "improved")


@dataclass(frozen=True)
class Mark:
    before: int
    after: int
    """These two index the timeline's commits."""
    change: float
    is_worse: bool | None
    standing: Standing
    was_tried: bool = True
    """Another comparison would tell no more."""


def of(line: Line, *, with_recent_jumps: bool = False) -> list[Mark]:
    found = steps.suspects(line.values) if with_recent_jumps else steps.find(line.values)
    confirmed = {
        (before, after): Mark(
            before, after, one.change or 0, one.verdict == "regressed", "confirmed"
        )
        for before, after, one in line.checks
        if one.verdict in _CHANGED
    }
    marks = [mark for step in found if (mark := _unless_confirmed(line, step))]
    return sorted([*confirmed.values(), *marks], key=lambda mark: mark.after)


def _unless_confirmed(line: Line, step: Step) -> Mark | None:
    before, after = (int(at) for at in line.at[step.at - 1 : step.at + 1])
    covering: list[Finding] = [one for a, b, one in line.checks if a <= before and after <= b]
    if any(one.verdict in _CHANGED for one in covering):
        return None
    direction = line.direction
    is_worse = (step.after > step.before) == (direction == "lower") if direction else None
    is_dismissed = any(one.verdict == "unchanged" for one in covering)
    standing: Standing = "dismissed" if is_dismissed else "suspected"
    was_tried = any(one.verdict != "failed" for one in covering)
    return Mark(before, after, step.change, is_worse, standing, was_tried)
