"""Chooses how long a case is timed and how often, from its observed cost and noise."""

from abreast.measuring.costs import Costs
from abreast.verdicts import steadiness
from abreast.verdicts.evidence import Evidence
from abreast.verdicts.sample import quartiles
from abreast.verdicts.track import Wish

_SHORTENINGS = (16, 8, 4)
_LEAST_ITERATIONS = 3
_NEGLIGIBLE_SHARE = 1 / 32
_SHORT_REPETITIONS, _REPETITIONS_AGAINST_SCATTER, _MOST_REPETITIONS = 2, 5, 15
_PAIRS_PER_REPETITION = 256
# The start-ups' worth of time that repetitions may fill. A case that outlives its block is noisy.
_FILL_IN_BLOCK, _FILL_WHEN_NOISY = 0.5, 2


class Pacer:
    def __init__(self, costs: Costs, long_seconds: float) -> None:
        """`long_seconds` is the length of a long launch; 0 if the program sets its own."""
        self._costs, self.long_seconds = costs, long_seconds

    def warm_up_length(self, cases_per_launch: int) -> float:
        """Long, so that it can check the later launches; beside a slow start, longer still."""
        long, startup = self.long_seconds, self._costs.startup
        if not 0 < long <= _NEGLIGIBLE_SHARE * startup:
            return long
        return max(long, steadiness.rounded_up(startup / max(1, cases_per_launch) / 2))

    def first_length(self, case: str, iteration_seconds: float) -> float:
        """The shortest that holds a few iterations, unless shortening saves next to nothing."""
        long = self.long_seconds
        if long <= _NEGLIGIBLE_SHARE * (self._costs.startup + self._costs.repetition(case, 0)):
            return long
        lengths = (long / divisor for divisor in _SHORTENINGS)
        return next((one for one in lengths if one >= _LEAST_ITERATIONS * iteration_seconds), long)

    def least_repetitions(self, case: str, wish: Wish, evidence: Evidence | None) -> int:
        if wish.is_check or not 0 < (wish.case_seconds or 0) < self.long_seconds:
            return 1
        if not evidence or any(wish.block):
            return _SHORT_REPETITIONS
        # More of them help where the noise lies within launches, not between them.
        low, high = quartiles(evidence.sample.changes)
        scatters = self._costs.scatter.get(case, 0) > max(high - low, evidence.rule.resolution)
        least = _REPETITIONS_AGAINST_SCATTER if scatters else _SHORT_REPETITIONS
        # A case that drags on gets fewer and longer launches, which keeps its journal small.
        return min(max(least, len(evidence.sample) // _PAIRS_PER_REPETITION), _MOST_REPETITIONS)

    def cheap_repetitions(self, cases: list[str], wish: Wish) -> int:
        """As many as cost little beside the start-up."""
        if wish.is_check or not (self.long_seconds and wish.case_seconds):
            return 1
        fill = _FILL_IN_BLOCK if any(wish.block) else _FILL_WHEN_NOISY
        once = sum(self._costs.repetition(case, wish.case_seconds) for case in cases)
        return max(1, int(min(fill * self._costs.startup / once, _MOST_REPETITIONS)))
