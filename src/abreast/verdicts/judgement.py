"""The verdict on one metric of one case, with the numbers and words that go with it."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from abreast.verdicts.evidence import Estimate
from abreast.verdicts.table import BASELINE, CANDIDATE, SIDES
from abreast.verdicts.track import Track

Verdict = Literal[
    "regressed", "failed", "undecided", "improved", "added", "removed", "skipped", "unchanged"
]
"""Worst first."""


@dataclass(frozen=True)
class Judgement:
    case: str
    metric: str
    unit: str
    direction: str | None
    verdict: Verdict
    baseline: float | None = None
    candidate: float | None = None
    change: float | None = None
    low: float | None = None
    high: float | None = None
    pairs: int = 0
    more_pairs: int | None = None
    """For an undecided case, about how many more would decide it."""
    note: str = ""


def judge(track: Track) -> Judgement:
    kind = track.kind
    direction = track.rule.direction or kind.direction
    plain = Judgement(kind.case, kind.metric, kind.unit, direction, "undecided")
    if track.evidence is None:
        baseline, candidate = (track.first[s].value if s in track.first else None for s in SIDES)
        plain = replace(plain, baseline=baseline, candidate=candidate)
        if len(track.first) == 1:
            return replace(plain, verdict="added" if CANDIDATE in track.first else "removed")
        return replace(plain, more_pairs=track.pairs_missing())
    estimate = track.evidence.estimate()
    change, low, high = (
        value if math.isfinite(value) else None
        for value in (estimate.change, estimate.low, estimate.high)
    )
    known = replace(
        plain,
        baseline=estimate.baseline,
        candidate=estimate.candidate,
        change=change,
        low=low,
        high=high,
        pairs=estimate.pairs,
        note=_remark(track, estimate),
    )
    if track.is_open:
        return replace(known, more_pairs=track.pairs_missing())
    if not estimate.changed:
        return replace(known, verdict="unchanged")
    if direction is None:
        note = (
            f"it changed, but '{kind.unit or kind.metric}' does not tell whether more is better. "
            "Give it a 'direction': lower or higher"
        )
        return replace(known, note=note)
    is_worse = (estimate.change > 0) == (direction == "lower")
    return replace(known, verdict="regressed" if is_worse else "improved")


def _remark(track: Track, estimate: Estimate) -> str:
    if lone := estimate.lone_launches:
        side, other = (CANDIDATE, BASELINE) if lone > 0 else (BASELINE, CANDIDATE)
        return f"some of the {side}'s launches lie apart from all of the {other}'s; means are shown"
    if seconds := track.lengthened_to:
        return f"short launches differed from long ones, so it was timed for {seconds * 1000:g} ms"
    return ""
