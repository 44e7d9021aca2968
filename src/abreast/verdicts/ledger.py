"""Turns the rows of one result into a verdict for each case.

The job that measures and the job that compares both use it, so they always agree.
"""

import math
import statistics
from dataclasses import dataclass, field, replace
from typing import Literal

from abreast.verdicts.evidence import Evidence, Rule
from abreast.verdicts.table import (
    BASELINE,
    CANDIDATE,
    EVERY_CASE,
    JUDGED_METRICS,
    SIDES,
    TIME,
    Reading,
    Row,
)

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


@dataclass
class Case:
    name: str
    evidence: Evidence
    first: dict[str, Reading] = field(default_factory=dict)
    """By side: the first good reading."""
    problems: dict[str, Row] = field(default_factory=dict)
    pairs: list[tuple[float, float]] = field(default_factory=list)
    _kind: tuple[str, str | None] | None = None
    _half: Row | None = None

    @property
    def has_failed(self) -> bool:
        return any(row.reading.status != "skipped" for row in self.problems.values())

    @property
    def is_open(self) -> bool:
        """More pairs could decide it."""
        return len(self.first) == 2 and not (self.problems or self.evidence.is_decided)

    def add(self, row: Row) -> None:
        reading = row.reading
        if reading.status != "ok":
            self.problems[row.side] = row
            return
        kind = reading.unit, reading.direction
        self._kind = self._kind or kind
        if kind != self._kind:
            self.problems[row.side] = _mismatch(row, *self._kind)
            return
        self.first.setdefault(row.side, reading)
        if row.side in self.problems and self.problems[row.side].job < row.job:
            del self.problems[row.side]
        half, self._half = self._half, row
        if half and row.pair is not None and half.pair == row.pair and half.side != row.side:
            first, second = half.reading.value or 0.0, reading.value or 0.0
            self.pairs.append((first, second) if half.side == BASELINE else (second, first))
            self.evidence.add(*self.pairs[-1])

    def judgement(self, general_failure: Row | None) -> Judgement:
        readings = [*self.first.values(), *(row.reading for row in self.problems.values())]
        kind = readings[0] if readings else Reading(self.name, TIME, "s", None, None)
        plain = Judgement(
            self.name,
            kind.metric,
            kind.unit,
            kind.direction,
            "undecided",
            *self._typical_values(),
            pairs=len(self.pairs),
        )
        problems = [*self.problems.values(), *filter(None, [general_failure])]
        if problems:
            worst = min(problems, key=lambda row: row.reading.status == "skipped")
            sides = {row.side for row in problems if row.reading.note == worst.reading.note}
            note = f"{'both sides' if len(sides) == 2 else worst.side}: {worst.reading.note}"
            skipped = worst.reading.status == "skipped"
            return replace(plain, verdict="skipped" if skipped else "failed", note=note)
        if len(self.first) == 1:
            return replace(plain, verdict="added" if CANDIDATE in self.first else "removed")
        return self._weighed(plain)

    def _weighed(self, plain: Judgement) -> Judgement:
        estimate = self.evidence.estimate
        if estimate is None:
            return replace(plain, more_pairs=self.evidence.pairs_missing())
        change, low, high = (
            value if math.isfinite(value) else None
            for value in (estimate.change, estimate.low, estimate.high)
        )
        known = replace(plain, change=change, low=low, high=high, pairs=estimate.pairs)
        if estimate.changed is None:
            return replace(known, more_pairs=self.evidence.pairs_missing())
        if not estimate.changed:
            return replace(known, verdict="unchanged")
        if plain.direction is None:
            note = (
                f"it changed, but '{plain.unit}' does not tell whether more is better. "
                "Give the benchmark a 'direction': lower or higher"
            )
            return replace(known, note=note)
        is_worse = (estimate.change > 0) == (plain.direction == "lower")
        return replace(known, verdict="regressed" if is_worse else "improved")

    def _typical_values(self) -> tuple[float | None, float | None]:
        if estimate := self.evidence.estimate:
            baseline, candidate = zip(*self.pairs[: estimate.pairs], strict=True)
            return statistics.median(baseline), statistics.median(candidate)
        first = [self.first[side].value if side in self.first else None for side in SIDES]
        return first[0], first[1]


class Ledger:
    def __init__(self, rule: Rule, case_count: int) -> None:
        """`rule.alpha` is the result's share, split here over all its cases, selected or not."""
        self._rule = replace(rule, alpha=rule.alpha / max(1, case_count))
        self.cases: dict[str, Case] = {}
        self._general = Case(EVERY_CASE, Evidence(self._rule))

    def add(self, row: Row) -> None:
        name = row.reading.case
        if row.reading.metric not in JUDGED_METRICS:
            return
        if name == EVERY_CASE and row.launch is None:
            self._general.add(row)
            return
        if name not in self.cases:
            self.cases[name] = Case(name, Evidence(self._rule))
        self.cases[name].add(row)

    @property
    def is_blocked(self) -> bool:
        """A whole side could not be built or launched."""
        return self._general.has_failed

    def failures(self) -> list[Row]:
        rows = (
            row for case in (self._general, *self.cases.values()) for row in case.problems.values()
        )
        return [row for row in rows if row.reading.status != "skipped"]

    def judgements(self) -> list[Judgement]:
        if self.is_blocked and not self.cases:
            return [self._general.judgement(None)]
        failure = next(iter(self._general.problems.values()), None)
        return [case.judgement(failure) for case in self.cases.values()]


def _mismatch(row: Row, unit: str, direction: str | None) -> Row:
    reading = row.reading
    kinds = (
        f"'{unit}' with '{reading.unit}'"
        if unit != reading.unit
        else f"direction '{direction}' with '{reading.direction}'"
    )
    note = f"cannot compare {kinds}. Give each quantity a name of its own, and one unit"
    return replace(row, reading=replace(reading, value=None, status="failed", note=note))
