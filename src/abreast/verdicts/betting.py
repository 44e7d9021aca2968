"""A test that may be consulted after every pair, without end.

A gambler starts with 1 and bets on each pair that its change lies on one side of a shift. If that
shift is the true change, the random order of the launches makes every bet fair. Then the chance
that the wealth ever reaches 1/alpha is at most alpha (Ville's inequality).
"""

import bisect
import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from abreast.verdicts.sample import BLOCK_PAIRS, Sample

_CROSSINGS = BLOCK_PAIRS**2
_BISECTIONS = 16


class Strategy(NamedTuple):
    share: float
    """Of the first wealth. The shares add up to 1."""
    stake: float
    """The part of its wealth that one pair can win or lose."""
    reach: float
    """The change, in resolutions, that wins or loses the whole stake. Less wins less."""
    tilt: float
    """How boldly it bets on the ranks within the shuffled block."""


# From steady cases to very noisy ones. Whichever suits a case soon holds most of the wealth.
STRATEGIES = (
    Strategy(0.33, 0.99, 1e-9, 3.0),
    Strategy(0.17, 0.85, 0.4, 0.7),
    Strategy(0.12, 0.60, 1, 0.3),
    Strategy(0.04, 0.40, 1e-9, 0.2),
    Strategy(0.13, 0.30, 2, 0.1),
    Strategy(0.07, 0.70, 10, 0.05),
    Strategy(0.10, 0.12, 2, 0.04),
    Strategy(0.04, 0.15, 10, 0.01),
)
_WIDEST_REACH = max(strategy.reach for strategy in STRATEGIES)


class Gambler:
    """Bets that the true log change is above `shift` or, with a `sign` of -1, below it."""

    def __init__(self, sample: Sample, resolution: float, sign: int, shift: float) -> None:
        self._sample, self._resolution = sample, resolution
        self._sign, self._shift = sign, shift
        self._logs = [math.log(strategy.share) for strategy in STRATEGIES]
        self._settled = 0

    def has_won(self, alpha: float, step: float = 0) -> bool:
        return self.wealth(step) * alpha >= 1

    def wealth(self, step: float = 0) -> float:
        """`step` is the rounding step of coarse values."""
        if fresh := self._sample.back_to_back[self._settled :]:
            self._settled += len(fresh)
            self._logs = [a + b for a, b in zip(self._logs, self._growth(fresh), strict=True)]
        if step:
            # Signs and ranks would test the median, which rounding pins to zero.
            least = min(step / self._resolution, _WIDEST_REACH)
            logs = [log for log, s in zip(self._logs, STRATEGIES, strict=True) if s.reach >= least]
        else:
            logs = [a + b for a, b in zip(self._logs, self._block_growth(), strict=True)]
        return sum(math.exp(min(log, 700)) for log in logs)

    def pairs_needed(self, alpha: float) -> float:
        """About how many pairs in all would win, if they resemble those so far."""
        changes = self._sample.changes
        stride = 1 + len(changes) // 64
        typical = changes[stride // 2 :: stride]
        needs = (
            -math.log(alpha * strategy.share) * len(typical) / growth
            for strategy, growth in zip(STRATEGIES, self._growth(typical), strict=True)
            if growth > 0
        )
        return min(needs, default=math.inf)

    def _growth(self, changes: Sequence[float]) -> list[float]:
        sign, shift, log1p = self._sign, self._shift, math.log1p
        leads = [sign * (change - shift) for change in changes]
        growth = []
        for _, stake, resolutions, _ in STRATEGIES:
            reach, won, lost = resolutions * self._resolution, log1p(stake), log1p(-stake)
            total = 0.0
            for lead in leads:
                total += (
                    won
                    if lead >= reach
                    else lost
                    if lead <= -reach
                    else log1p(stake * lead / reach)
                )
            growth.append(total)
        return growth

    def _block_growth(self) -> list[float]:
        across = self._sample.across_block
        if not across:
            return [0.0] * len(STRATEGIES)
        # Ties count half, which can only lower the expected wealth.
        below = (
            bisect.bisect_left(across, self._shift) + bisect.bisect_right(across, self._shift)
        ) / 2
        return _rank_growth(below if self._sign < 0 else _CROSSINGS - below)


def bound(sample: Sample, resolution: float, sign: int, alpha: float, step: float) -> float:
    """The shift beyond which gamblers of this sign win: a lower bound for 1, an upper for -1."""

    def is_refuted(shift: float) -> bool:
        return Gambler(sample, resolution, sign, shift).has_won(alpha, step)

    finite = [change for change in (*sample.changes, *sample.across_block) if math.isfinite(change)]
    room = _WIDEST_REACH * resolution
    refuted, standing = (min(finite, default=0) - room, max(finite, default=0) + room)[::sign]
    if not is_refuted(refuted):
        return -sign * math.inf
    if is_refuted(standing):
        return sign * math.inf
    for _ in range(_BISECTIONS):
        between = (refuted + standing) / 2
        refuted, standing = (between, standing) if is_refuted(between) else (refuted, between)
    # The wealth jumps at the observed changes, so one that is this close is the exact bound.
    close = (change for change in finite if (change - refuted) * (change - standing) <= 0)
    return min(close, key=lambda change: sign * change, default=refuted)


@functools.cache
def _rank_growth(wins: float) -> list[float]:
    """exp(tilt * wins), over its mean among all orders of the block, as a logarithm."""
    orders = math.comb(2 * BLOCK_PAIRS, BLOCK_PAIRS)
    growth = []
    for strategy in STRATEGIES:
        # The Gaussian binomial coefficient sums q ** losses over all orders.
        q = math.exp(-strategy.tilt)
        terms = ((1 - q ** (BLOCK_PAIRS + k)) / (1 - q**k) for k in range(1, BLOCK_PAIRS + 1))
        growth.append(strategy.tilt * (wins - _CROSSINGS) - math.log(math.prod(terms) / orders))
    return growth
