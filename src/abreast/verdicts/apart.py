"""Judges launches against those of another day, which no pairing protects from drift."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace

from abreast.verdicts.evidence import Rule
from abreast.verdicts.judgement import Judgement, verdict_of_change

_LEAST_DRIFT = 0.04
_DRIFT_PER_SCATTER = 2
_MARGINS_FOR_A_CHANGE = 3
_LEAST_LAUNCHES = 5


def judge(found: Judgement, before: Sequence[float], now: Sequence[float], rule: Rule) -> Judgement:
    """`found` is the present side's alone."""
    old, new = statistics.median(before), statistics.median(now)
    found = replace(found, baseline=old, change=new / old - 1 if old > 0 else None)
    if min(len(before), len(now)) < _LEAST_LAUNCHES:
        return replace(found, verdict="undecided", note="there are too few launches to judge by")
    if len({*before, *now}) == 1:
        return replace(found, verdict="unchanged", change=0)
    if min(*before, *now) <= 0:
        return replace(found, verdict="undecided", note="values of zero or less need interleaving")
    scatters = [statistics.stdev(map(math.log, values)) for values in (before, now)]
    error = math.hypot(
        *(s / math.sqrt(len(v)) for s, v in zip(scatters, (before, now), strict=True))
    )
    # Counts and sizes that never vary within a run do not drift between runs either.
    is_exact = not any(scatters) and not (found.unit == "s" or found.unit.endswith("/s"))
    margin = 0 if is_exact else 2 * error + max(_LEAST_DRIFT, _DRIFT_PER_SCATTER * max(scatters))
    shift = math.log(new / old)
    low, high = math.expm1(shift - margin), math.expm1(shift + margin)
    found = replace(found, low=low, high=high)
    if abs(shift) > _MARGINS_FOR_A_CHANGE * margin and abs(new / old - 1) > rule.threshold:
        verdict, note = verdict_of_change(found, shift)
        return replace(found, verdict=verdict, note=note)
    if max(-low, high) < rule.resolution:
        return replace(found, verdict="unchanged")
    return replace(found, verdict="undecided", note="the noise between runs could explain it")
