"""Checks short launches against long ones, which see past cold caches and catch rare stalls."""

import math
from collections import Counter
from collections.abc import Sequence

from abreast.verdicts.sample import Pair, log_change, middle, quartiles

_PAIRS_TO_REFUTE = 7
_PAIRS_TO_CLEAR_STEADY, _PAIRS_TO_CLEAR_NOISY = 2, 3
_COLD = math.log(1.1)
_PLAIN_TO_SEE = math.log(1.5)
_LONGEST_SECONDS = 1.024


def holds(
    short: Sequence[Pair], long: Sequence[Pair], resolution: float, worse: int
) -> bool | None:
    """Whether the long pairs bear the short ones out; None if it takes more of them to tell.

    `worse` is 1 for a time and -1 for a rate. That both sides are slower in a long launch raises no
    doubt, since it is likelier to be interrupted.
    """
    changes = sorted(log_change(pair.baseline, pair.candidate) for pair in short)
    centre, (low, high) = middle(changes), quartiles(changes)
    is_plain = abs(centre) >= _PLAIN_TO_SEE
    is_steady = is_plain or high - low <= resolution
    # A large change need only be of about the same size.
    room = max(resolution / 2, abs(centre) / 4)
    warm = [quartiles(sorted(pair[side] for pair in short))[worse < 0] for side in (0, 1)]
    to_clear = _PAIRS_TO_CLEAR_STEADY if is_steady else _PAIRS_TO_CLEAR_NOISY
    doubts: Counter[object] = Counter()
    for count, pair in enumerate(long, 1):
        change = log_change(pair.baseline, pair.candidate)
        if abs(change - centre) > room:
            doubts["higher" if change > centre else "lower"] += 1
        for side in () if is_plain else (0, 1):
            doubts[side, "cold"] += worse * log_change(pair[side], warm[side]) > _COLD
        strongest = max(doubts.values(), default=0)
        if count - strongest >= to_clear or (is_steady and not strongest):
            return True
        if strongest >= _PAIRS_TO_REFUTE:
            return False
    return None


def mostly_computes(wall: Sequence[Pair], cpu: Sequence[Pair]) -> bool:
    """Otherwise, as with a GPU kernel, CPU time says nothing of the time that is judged."""
    return (
        bool(cpu) and 0.5 < min(p.baseline for p in cpu) / (min(p.baseline for p in wall) or 1) < 2
    )


def may_time_only_set_up(iteration_seconds: float, case_seconds: float, change: float) -> bool:
    """A launch of one iteration may time nothing but a lazy set-up, and so hide a change.

    Where one is plain to see all the same, it is not worth another costly launch.
    """
    return iteration_seconds > case_seconds / 2 and abs(change) < _PLAIN_TO_SEE


def longer(case_seconds: float, iteration_seconds: float) -> float | None:
    """The launch length to check this one against: long enough to get past a first iteration."""
    least = max(8 * case_seconds, 1.5 * iteration_seconds)
    return rounded_up(least) if least <= _LONGEST_SECONDS else None


def rounded_up(seconds: float) -> float:
    """To a power of two of milliseconds, so that cases can share a launch."""
    return min(2.0 ** math.ceil(math.log2(seconds * 1000)) / 1000, _LONGEST_SECONDS)
