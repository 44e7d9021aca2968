"""The verdict on one metric of one case, with the numbers and words that go with it."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

from abreast.verdicts.evidence import Estimate
from abreast.verdicts.table import BASELINE, CANDIDATE, SIDES
from abreast.verdicts.track import Track

Verdict = Literal[
    "regressed",
    "failed",
    "undecided",
    "improved",
    "added",
    "removed",
    "skipped",
    "measured",
    "unchanged",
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
    case_seconds: float = 0
    """The length of the launches behind it."""
    faulty: list[str] = field(default_factory=list)
    """The sides that failed or skipped it."""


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
        case_seconds=track.case_seconds,
    )
    if track.is_open:
        return replace(known, more_pairs=track.pairs_missing())
    if not estimate.changed:
        return replace(known, verdict="unchanged")
    verdict, note = verdict_of_change(known, estimate.change)
    return replace(known, verdict=verdict, note=note or known.note)


def verdict_of_change(found: Judgement, change: float) -> tuple[Verdict, str]:
    """With a note where it cannot be told."""
    if found.direction is None:
        return "undecided", (
            f"it changed, but '{found.unit or found.metric}' does not tell whether more is better. "
            "Give it a 'direction': lower or higher"
        )
    return "regressed" if (change > 0) == (found.direction == "lower") else "improved", ""


def _remark(track: Track, estimate: Estimate) -> str:
    if lone := estimate.lone_launches:
        side, other = (CANDIDATE, BASELINE) if lone > 0 else (BASELINE, CANDIDATE)
        return f"some of the {side}'s launches lie apart from all of the {other}'s; means are shown"
    if seconds := track.lengthened_to:
        return f"short launches differed from long ones, so it was timed for {seconds * 1000:g} ms"
    return ""
