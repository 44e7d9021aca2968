"""Decides from pairs of one launch length: changed, unchanged, or not yet known."""

import math
from dataclasses import dataclass

from abreast.verdicts import betting
from abreast.verdicts.betting import Gambler, Game
from abreast.verdicts.sample import BLOCK_PAIRS, Pair, Sample, log_change, middle, relative_change

DEFAULT_THRESHOLD = 0.01
DEFAULT_RESOLUTION = 0.05
REPORT_ALPHA = 0.05
"""The chance of any false alarm in a whole report, at most."""
_BOUND_ALPHA = 0.025  # For each end of the 95% interval.
_HINT_Z = 1.645  # A one-sided 5% level, uncorrected: a hint decides nothing by itself.
_RAREST_MODE = 1 / 16
_PLAIN_MODE_LAUNCHES = 3
_LEAST_GAP = 0.2
_MOST_PAIRS = 10**6


@dataclass(frozen=True)
class Rule:
    threshold: float
    resolution: float
    alpha: float
    """The chance of a false alarm that this rule may spend."""
    direction: str | None = None
    """Overrides the metric's own."""


@dataclass(frozen=True)
class Estimate:
    pairs: int
    baseline: float
    candidate: float
    change: float
    low: float
    high: float
    changed: bool | None
    """None while undecided."""
    lone_launches: int
    """Those in a mode that the other side lacks; negative for the baseline's."""


class Evidence:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.sample = sample = Sample()
        self.changed: bool | None = None
        self._decided_at = 0
        self._next_look = BLOCK_PAIRS - 1
        resolution, game = rule.resolution, Game(sample, rule.resolution)
        self._game = game
        self._for_change = {sign: Gambler(game, sign, 0, for_change=True) for sign in (1, -1)}
        self._for_sameness = [
            Gambler(game, -1, math.log1p(resolution)),
            Gambler(game, 1, math.log(max(1 - resolution, 1e-300))),
        ]

    def add(self, pair: Pair) -> None:
        self.sample.add(pair)
        count = len(self.sample)
        if count < self._next_look or self.changed:
            return
        # A case that cannot be dropped goes on getting pairs, and they may yet show a mode.
        if self.changed is False and abs(self._lone(self.sample)) < _PLAIN_MODE_LAUNCHES:
            self._next_look = count + count // 4
            return
        # Looks thin out, so that their cost stays in proportion to the pairs.
        self._next_look = count + 1 + count // 64
        self.changed, self._decided_at = self._decide(), count

    def estimate(self) -> Estimate:
        sample, changed = self.sample, self.changed
        if changed is not None and len(sample) > self._decided_at:
            # The test holds at every count at once, so all pairs are used if they decide too.
            if (latest := self._decide()) is None:
                sample = Sample(sample.pairs[: self._decided_at])
            else:
                changed = latest
        step, lone = self._step(sample), 0
        if not (step or self._is_notable(middle(sample.changes))):
            lone = self._lone(sample)
            lone = lone if changed or abs(lone) >= _PLAIN_MODE_LAUNCHES else 0
        if step or lone:
            baseline, candidate = sample.means()
            change = relative_change(baseline, candidate)
        else:
            baseline, candidate = map(middle, sample.sides())
            change = middle(sorted(relative_change(b, c) for b, c, _ in sample.pairs))
        low, high = self._interval(sample, math.inf if lone else step, baseline, change)
        if changed:  # The test of a change is the stricter one, so it bounds the interval too.
            low, high = (max(low, 0), high) if change > 0 else (low, min(high, 0))
        return Estimate(len(sample), baseline, candidate, change, low, high, changed, lone)

    def pairs_missing(self) -> int | None:
        """About how many more pairs would decide, if they resemble those so far."""
        count = len(self.sample)
        if count < BLOCK_PAIRS:
            return BLOCK_PAIRS - len(self.sample.block)
        centre, lone = self._centre(), self._lone(self.sample)
        needs = []
        if self._is_notable(centre) or lone:
            lean = centre if self._is_notable(centre) else log_change(*self.sample.means())
            needs.append(self._for_change[_sign(lean)].pairs_needed(self.rule.alpha / 2))
        if not self._hints_at_change(centre):
            bounded = max(gambler.pairs_needed(_BOUND_ALPHA) for gambler in self._for_sameness)
            needs.append(max(bounded, abs(lone) / _RAREST_MODE + 1))
        needed = min(needs, default=math.inf)
        return max(1, math.ceil(needed) - count) if needed < _MOST_PAIRS else None

    def _interval(
        self, sample: Sample, step: float, baseline: float, change: float
    ) -> tuple[float, float]:
        game = Game(sample, self.rule.resolution)
        bounds = (betting.bound(game, sign, _BOUND_ALPHA, step) for sign in (1, -1))
        low, high = (_relative(end, baseline) for end in bounds)
        if low == -1 < change:
            low = -math.inf
        # Where launches changed unequally, no one shift fits, and the ends can cross.
        return min(low, high, change), max(low, high, change)

    def _decide(self) -> bool | None:
        centre, step = self._centre(), self._step(self.sample)
        if self._hints_at_change(centre):
            return self._is_proven(centre) or None
        if not self._is_within_resolution(centre):
            return None
        if not all(gambler.has_won(_BOUND_ALPHA, step) for gambler in self._for_sameness):
            return None
        if not step and self._lone(self.sample):
            return self._is_mode_proven(centre) or None
        return False

    def _is_proven(self, centre: float) -> bool:
        if not self._for_change[_sign(centre)].has_won(self.rule.alpha / 2):
            return False
        # A chance split of noisy launches leaves hardly a gap. Such a block awaits more pairs.
        across = self.sample.across_block
        gap = min(abs(across[0]), abs(across[-1])) if across else math.inf
        return len(self.sample) > BLOCK_PAIRS or gap >= _LEAST_GAP * abs(centre)

    def _is_mode_proven(self, centre: float) -> bool:
        """Beyond the median's own small shift. That is the stricter test, so the rates hold."""
        sign = _sign(log_change(*self.sample.means()) - centre)
        gambler = Gambler(self._game, sign, centre if sign * centre > 0 else 0, for_change=True)
        return gambler.has_won(self.rule.alpha / 2)

    def _is_notable(self, change: float) -> bool:
        return abs(_relative(change)) > self.rule.threshold

    def _is_within_resolution(self, change: float) -> bool:
        return abs(_relative(change)) < self.rule.resolution

    def _hints_at_change(self, centre: float) -> bool:
        """Far less than a proof. It keeps a small change from being called unchanged meanwhile."""
        if not self._is_notable(centre):
            return False
        fell, rose = self.sample.signs()
        return abs(rose - fell) > _HINT_Z * math.sqrt(rose + fell)

    def _centre(self) -> float:
        sample = self.sample
        return log_change(*sample.means()) if self._step(sample) else middle(sample.changes)

    def _step(self, sample: Sample) -> float:
        """The rounding step of values too coarse for a median to tell; else 0."""
        step = sample.rounding_step()
        return step if step > self.rule.resolution / 2 else 0

    def _lone(self, sample: Sample) -> int:
        lone = sample.lone_launches(self.rule.resolution)
        return lone if abs(lone) >= _RAREST_MODE * len(sample) else 0


def _sign(change: float) -> int:
    return 1 if change > 0 else -1


def _relative(change: float, baseline: float = 1) -> float:
    """From a log change back to a part of the baseline."""
    sign = -1 if baseline < 0 else 1
    return sign * (math.expm1(sign * change) if sign * change < 700 else math.inf)
