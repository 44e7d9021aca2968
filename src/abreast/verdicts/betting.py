"""A test that may be consulted after every pair, without end.

A gambler starts with 1 and bets on each pair that its change lies on one side of a shift. If that
shift is the true change, the random order of the launches makes every bet fair. Then the chance
that the wealth ever reaches 1/alpha is at most alpha (Ville's inequality).
"""

import bisect
import functools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from abreast.verdicts.sample import BLOCK_PAIRS, Sample, middle

_CROSSINGS = BLOCK_PAIRS**2
_BISECTIONS = 16
_SIGN = 1e-9
_REACHES = (0.3, 1, 2, 5, 10)
_BOLDEST_TUNED_STAKE = 0.9


class Bet(NamedTuple):
    stake: float
    """The part of the wealth that one pair can win or lose."""
    reach: float
    """The change, in resolutions, that wins or loses the whole stake. Less wins less."""


class Strategy(NamedTuple):
    bet: Bet | None
    """None for the bet that is tuned to the case's noise."""
    tilt: float
    """How boldly it bets on the ranks within the shuffled block."""
    share_for_change: float
    share_for_bounds: float
    """Of the first wealth. Each kind adds up to 1."""


# Whichever suits a case soon holds most of the wealth.
_STRATEGIES = (
    Strategy(Bet(0.99, _SIGN), 5.0, 0.33, 0.05),  # No overlap at all.
    Strategy(None, 0.55, 0.16, 0.32),  # Steady, with strays.
    Strategy(None, 0.04, 0.30, 0.45),  # Noisy.
    Strategy(Bet(0.4, _SIGN), 0.2, 0.07, 0.04),  # A change far from the resolution.
    Strategy(Bet(0.3, 2), 0.1, 0.05, 0.05),  # From here on, also for coarse values and modes.
    Strategy(Bet(0.7, 10), 0.05, 0.04, 0.05),
    Strategy(Bet(0.15, 10), 0.01, 0.05, 0.04),
)

_SHARES = {
    True: [one.share_for_change for one in _STRATEGIES],
    False: [one.share_for_bounds for one in _STRATEGIES],
}
_FIRST_LOGS = {kind: list(map(math.log, shares)) for kind, shares in _SHARES.items()}


class Game:
    """A sample's pairs, each with the bet that the noise before it called for."""

    def __init__(self, sample: Sample, resolution: float) -> None:
        self.sample, self.resolution = sample, resolution
        self._starts, self._bets = [0], [Bet(0.5, 1)]
        self._asked, self._answer = (0, 0), list[tuple[Bet, list[float]]]()

    @property
    def tuned_bet(self) -> Bet:
        return self._bets[-1]

    def stretches(self, since: int) -> list[tuple[Bet, list[float]]]:
        """The changes of the back-to-back pairs from this pair on, by their tuned bet."""
        # The search for a bound asks the same dozens of times.
        if (asked := (since, len(self.sample))) != self._asked:
            self._asked, self._answer = asked, list(self._stretches(since))
        return self._answer

    def _stretches(self, since: int) -> Iterator[tuple[Bet, list[float]]]:
        history, pairs = self.sample.history, self.sample.pairs
        while (start := max(BLOCK_PAIRS, self._starts[-1] * 4 // 3)) < len(history):
            self._starts.append(start)
            self._bets.append(self._tune(history[start // 4 : start]))
        ends = [*self._starts[1:], len(history)]
        for index in range(bisect.bisect_right(self._starts, since) - 1, len(ends)):
            stretch = range(max(since, self._starts[index]), ends[index])
            if changes := [history[at] for at in stretch if not pairs[at].shuffled]:
                yield self._bets[index], changes

    def _tune(self, changes: list[float]) -> Bet:
        """Kelly's bet for noise like this, if the change lies one resolution from the shift."""
        ordered = _thinned(sorted(changes))
        centre = middle(ordered)
        noise = [0 if one == centre else (one - centre) / self.resolution for one in ordered]
        leads = [1 + sign * offset for offset in noise for sign in (1, -1)]
        options = []
        for reach in _REACHES:
            scores = [1 if x >= reach else -1 if x <= -reach else x / reach for x in leads]
            gain, risk = sum(scores), 1 + sum(map(operator.mul, scores, scores))
            options.append((gain * gain / risk, Bet(min(gain / risk, _BOLDEST_TUNED_STAKE), reach)))
        return max(options)[1]


class Gambler:
    """Bets that the true log change is above `shift` or, with a `sign` of -1, below it."""

    def __init__(self, game: Game, sign: int, shift: float, *, for_change: bool = False) -> None:
        self._game, self._sign, self._shift = game, sign, shift
        self._shares, self._logs = _SHARES[for_change], _FIRST_LOGS[for_change]
        self._settled = 0

    def has_won(self, alpha: float, step: float = 0) -> bool:
        return self.wealth(step) * alpha >= 1

    def wealth(self, step: float = 0) -> float:
        """`step` is the rounding step of coarse values."""
        for tuned, changes in self._game.stretches(self._settled):
            self._logs = list(map(operator.add, self._logs, self._growth(tuned, changes)))
        self._settled = len(self._game.sample)
        if step:
            # Signs and ranks would test the median, which rounding pins to zero.
            least = min(step / self._game.resolution, _REACHES[-1])
            bets = zip(self._logs, (s.bet for s in _STRATEGIES), strict=True)
            logs = [log for log, bet in bets if bet and bet.reach >= least]
        else:
            logs = list(map(operator.add, self._logs, self._block_growth()))
        return sum([math.exp(log if log < 700 else 700) for log in logs])

    def pairs_needed(self, alpha: float) -> float:
        """About how many pairs in all would win, if they resemble those so far."""
        typical = _thinned(self._game.sample.changes)
        growths = self._growth(self._game.tuned_bet, typical)
        needs = (
            -math.log(alpha * share) * len(typical) / growth
            for share, growth in zip(self._shares, growths, strict=True)
            if growth > 0
        )
        return min(needs, default=math.inf)

    def _growth(self, tuned: Bet, changes: Sequence[float]) -> list[float]:
        """By strategy, as a logarithm."""
        scale, shift, log1p = self._sign / self._game.resolution, self._shift, math.log1p
        leads = [scale * (change - shift) for change in changes]
        growth = []
        for strategy in _STRATEGIES:
            stake, reach = strategy.bet or tuned
            total = 0.0
            for lead in leads:
                total += log1p(
                    stake if lead >= reach else -stake if lead <= -reach else stake * lead / reach
                )
            growth.append(total)
        return growth

    def _block_growth(self) -> list[float]:
        across = self._game.sample.across_block
        if not across:
            return [0.0] * len(_STRATEGIES)
        # Ties count half, which can only lower the expected wealth.
        below = (
            bisect.bisect_left(across, self._shift) + bisect.bisect_right(across, self._shift)
        ) / 2
        return _rank_growth(below if self._sign < 0 else _CROSSINGS - below)


def bound(game: Game, sign: int, alpha: float, step: float) -> float:
    """The shift beyond which gamblers of this sign win: a lower bound for 1, an upper for -1."""

    def is_refuted(shift: float) -> bool:
        return Gambler(game, sign, shift).has_won(alpha, step)

    sample = game.sample
    finite = [change for change in (*sample.changes, *sample.across_block) if math.isfinite(change)]
    room = _REACHES[-1] * game.resolution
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


def _thinned(ordered: list[float]) -> list[float]:
    stride = 1 + len(ordered) // 64
    return ordered[stride // 2 :: stride]


@functools.cache
def _rank_growth(wins: float) -> list[float]:
    """exp(tilt * wins), over its mean among all orders of the block, as a logarithm."""
    orders = math.comb(2 * BLOCK_PAIRS, BLOCK_PAIRS)
    growth = []
    for strategy in _STRATEGIES:
        # The Gaussian binomial coefficient sums q ** losses over all orders.
        q = math.exp(-strategy.tilt)
        terms = ((1 - q ** (BLOCK_PAIRS + k)) / (1 - q**k) for k in range(1, BLOCK_PAIRS + 1))
        growth.append(strategy.tilt * (wins - _CROSSINGS) - math.log(math.prod(terms) / orders))
    return growth
