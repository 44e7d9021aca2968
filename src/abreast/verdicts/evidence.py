"""Decides one case from its pairs: changed, unchanged, or not yet known."""

import bisect
import math
from dataclasses import dataclass, field

from abreast.verdicts import sign_test

REPORT_ALPHA = 0.05
"""The chance of any false alarm in a whole report, at most."""
INTERVAL_ALPHA = 0.05
"""The chance that one case's interval ever misses its true change, at most."""
_HINT_Z = 1.645  # A one-sided 5% level, uncorrected: a hint only delays `unchanged`.


@dataclass(frozen=True)
class Rule:
    threshold: float
    resolution: float
    alpha: float
    """The chance of a false alarm that this rule may spend."""


@dataclass(slots=True)
class Estimate:
    pairs: int
    change: float
    low: float
    high: float
    changed: bool | None
    """None while undecided."""


def relative_change(baseline: float, candidate: float) -> float:
    if baseline == 0:
        return math.copysign(math.inf, candidate) if candidate else 0.0
    return (candidate - baseline) / abs(baseline)


@dataclass
class Evidence:
    rule: Rule
    _changes: list[float] = field(default_factory=list)
    _decision: Estimate | None = None

    def __len__(self) -> int:
        return len(self._changes)

    def add(self, baseline: float, candidate: float) -> None:
        bisect.insort(self._changes, relative_change(baseline, candidate))
        # The intervals hold at every count at once, so the latest that decides may be used.
        if (changed := self._decide()) is not None:
            self._decision = self._estimate(changed)

    @property
    def is_decided(self) -> bool:
        return self._decision is not None

    @property
    def estimate(self) -> Estimate | None:
        return self._decision or (self._estimate(None) if self._changes else None)

    def pairs_missing(self) -> int | None:
        """About how many more pairs would decide, if they resemble those so far."""
        count, resolution = len(self), self.rule.resolution
        if not count:
            return sign_test.pairs_needed(0, INTERVAL_ALPHA)
        needs = []
        if abs(self._median()) > self.rule.threshold:
            dissent = count - max(self._above(0), self._below(0))
            needs.append(sign_test.pairs_needed(dissent / count, self.rule.alpha))
        if not self._hints_at_change():
            dissent = count - min(self._below(resolution), self._above(-resolution))
            needs.append(sign_test.pairs_needed(dissent / count, INTERVAL_ALPHA))
        needed = min(filter(None, needs), default=None)
        return None if needed is None else max(1, needed - count)

    def _decide(self) -> bool | None:
        low, high = self._interval(INTERVAL_ALPHA)
        if low > 0 or high < 0:  # Only then can the wider interval exclude zero.
            wide_low, wide_high = self._interval(self.rule.alpha)
            if (wide_low > 0 or wide_high < 0) and abs(self._median()) > self.rule.threshold:
                return True
        is_narrow = -self.rule.resolution < low and high < self.rule.resolution
        return False if is_narrow and not self._hints_at_change() else None

    def _hints_at_change(self) -> bool:
        """Keeps a small, steady change from being called unchanged before it can be proven."""
        if abs(self._median()) <= self.rule.threshold:
            return False
        above, below = self._above(0), self._below(0)
        return abs(above - below) > _HINT_Z * math.sqrt(above + below)

    def _estimate(self, changed: bool | None) -> Estimate:
        return Estimate(len(self), self._median(), *self._interval(INTERVAL_ALPHA), changed)

    def _interval(self, alpha: float) -> tuple[float, float]:
        """The medians that the sign test does not reject."""
        rank = sign_test.most_dissent(len(self._changes), alpha)
        return (-math.inf, math.inf) if rank < 0 else (self._changes[rank], self._changes[~rank])

    def _median(self) -> float:
        middle = len(self) // 2
        median = self._changes[middle] / 2 + self._changes[~middle] / 2
        return 0.0 if math.isnan(median) else median

    def _above(self, change: float) -> int:
        return len(self) - bisect.bisect_right(self._changes, change)

    def _below(self, change: float) -> int:
        return bisect.bisect_left(self._changes, change)
