"""The pairs of one case and metric, and what they look like. Nothing here is a test."""

import bisect
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

BLOCK_PAIRS = 7
"""A case's first launches, this many a side, are made in one fully shuffled order."""


class Pair(NamedTuple):
    baseline: float
    candidate: float
    shuffled: bool = False
    """Its launches belong to the shuffled block, and need not be neighbours."""


def relative_change(baseline: float, candidate: float) -> float:
    if baseline == 0:
        return math.copysign(math.inf, candidate) if candidate else 0.0
    return (candidate - baseline) / abs(baseline)


def log_change(baseline: float, candidate: float) -> float:
    """Swapping the sides only turns its sign, which is what makes a random order a fair bet."""
    if baseline == candidate:
        return 0.0
    ratio = candidate / baseline if baseline else 0
    return math.copysign(math.log(ratio) if ratio > 0 else math.inf, candidate - baseline)


def middle(ordered: Sequence[float]) -> float:
    half = len(ordered) // 2
    median = ordered[half] / 2 + ordered[~half] / 2
    return 0.0 if math.isnan(median) else median


def quartiles(ordered: Sequence[float]) -> tuple[float, float]:
    return ordered[len(ordered) // 4], ordered[~(len(ordered) // 4)]


class Sample:
    def __init__(self, pairs: Iterable[Pair] = ()) -> None:
        self.pairs: list[Pair] = []
        self.changes: list[float] = []
        """The log change of every pair, sorted."""
        self.history: list[float] = []
        """The same, as they came."""
        self.block: list[Pair] = []
        self.across_block: list[float] = []
        """Once the block is whole: from each of its baselines to each candidate, sorted."""
        self._baseline_sum = self._candidate_sum = 0.0
        for pair in pairs:
            self.add(pair)

    def __len__(self) -> int:
        return len(self.pairs)

    def add(self, pair: Pair) -> None:
        change = log_change(pair.baseline, pair.candidate)
        self.pairs.append(pair)
        self._baseline_sum += pair.baseline
        self._candidate_sum += pair.candidate
        bisect.insort(self.changes, change)
        self.history.append(change)
        if not pair.shuffled:
            return
        self.block.append(pair)
        if len(self.block) == BLOCK_PAIRS:
            self.across_block = sorted(
                log_change(one.baseline, other.candidate)
                for one in self.block
                for other in self.block
            )

    def sides(self) -> tuple[list[float], list[float]]:
        """Each side's values, sorted."""
        return sorted(p.baseline for p in self.pairs), sorted(p.candidate for p in self.pairs)

    def means(self) -> tuple[float, float]:
        return self._baseline_sum / len(self), self._candidate_sum / len(self)

    def signs(self) -> tuple[int, int]:
        """How many pairs fell, and how many rose."""
        changes = self.changes
        return bisect.bisect_left(changes, 0), len(changes) - bisect.bisect_right(changes, 0)

    def rounding_step(self) -> float:
        """Where any pair ties, the smallest change that any pair shows; else 0."""
        fell, rose = self.signs()
        if fell + rose == len(self):
            return 0
        steps = ([-self.changes[fell - 1]] if fell else []) + (
            [self.changes[-rose]] if rose else []
        )
        return min(steps, default=0)

    def lone_launches(self, reach: float) -> int:
        """How many more candidates than baselines have no launch of the other side within reach.

        The sides are first aligned, so this counts launches in a mode that the other side lacks.
        """
        baseline, candidate = self.sides()
        if math.isfinite(shift := middle(self.changes)):
            baseline = [value * math.exp(shift if value > 0 else -shift) for value in baseline]
        return _unmatched(candidate, baseline, reach) - _unmatched(baseline, candidate, reach)


def _unmatched(values: list[float], others: list[float], reach: float) -> int:
    count = 0
    for value in values:
        room = reach * abs(value)
        nearest = bisect.bisect_left(others, value - room)
        count += nearest == len(others) or others[nearest] > value + room
    return count
