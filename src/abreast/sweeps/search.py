"""Narrows a slowdown to one commit of a line of them, or to as few as can be told."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

Judge = Callable[[Sequence[tuple[int, int]]], list[bool | None]]
"""For each two commits: whether the later has the slowdown; None where that cannot be told."""
IS_SLOW = {"regressed": True, "unchanged": False, "improved": False}
"""By verdict."""
_LEAST_MARGIN = 0.005


@dataclass(frozen=True)
class Range:
    good: int
    bad: int
    is_confirmed: bool
    """The two were also compared with each other, and differ by the slowdown."""

    @property
    def untold(self) -> range:
        """The commits between the two, none of which could be judged."""
        return range(self.good + 1, self.bad)


def margin(change: float) -> float:
    """Half way to the slowdown, on a scale of ratios."""
    return max(_LEAST_MARGIN, abs(math.sqrt(max(0, 1 + change)) - 1))


def narrow(last: int, judge: Judge, width: int = 1) -> Range:
    """Commit 0 is good and `last` is bad. All are judged against 0, `width` of them at a time."""
    good, bad, untold = 0, last, set()
    while open_ := [index for index in range(good + 1, bad) if index not in untold]:
        picks = sorted({open_[n * len(open_) // (width + 1)] for n in range(1, width + 1)})
        for index, is_bad in zip(picks, judge([(0, index) for index in picks]), strict=True):
            if is_bad:
                bad = index
                break
            if is_bad is None:
                untold.add(index)
            else:
                good = index
    # A slow creep crosses the margin somewhere too, and one wrong turn ends anywhere.
    is_confirmed = good == 0 or bool(judge([(good, bad)])[0])
    return Range(good, bad, is_confirmed)
