"""Checks short launches against long ones, which see past cold caches and an idle clock."""

import math
from collections.abc import Sequence

from abreast.verdicts.sample import Pair, Sample, log_change, quartiles

LONG_PAIRS_TO_REFUTE = 7
"""One long pair that agrees confirms the short ones. It takes this many to overrule them."""
_COLD = math.log(1.1)
_LONGEST_SECONDS = 1.024


def standing_doubts(short: Sample, long: Sequence[Pair], resolution: float, worse: int) -> set[str]:
    """The ways in which every long pair departs from the short ones.

    `worse` is 1 for a time and -1 for a rate. A long launch that is slower raises no doubt by
    itself, since it is likelier to be interrupted.
    """
    low, high = quartiles(short.changes)
    # A large change need only be of about the same size.
    room = max(resolution / 2, min(abs(low), abs(high)) / 4 if low * high > 0 else 0)
    baseline, candidate = (quartiles(values)[worse < 0] for values in short.sides())

    def doubts(pair: Pair) -> set[str]:
        change = log_change(pair.baseline, pair.candidate)
        found = {
            "the baseline is cold": worse * log_change(pair.baseline, baseline) > _COLD,
            "the candidate is cold": worse * log_change(pair.candidate, candidate) > _COLD,
            "the change is higher": change > high + room,
            "the change is lower": change < low - room,
        }
        return {doubt for doubt, is_raised in found.items() if is_raised}

    return set.intersection(*map(doubts, long))


def longer(case_seconds: float, iteration_seconds: float) -> float | None:
    """The launch length to check this one against: long enough to get past a first iteration."""
    least = max(8 * case_seconds, 1.5 * iteration_seconds)
    # Powers of two, so that cases can share a launch.
    return 2 ** math.ceil(math.log2(least * 1000)) / 1000 if least <= _LONGEST_SECONDS else None
