"""Turns the rows of one result into a verdict for each case and judged metric.

The job that measures and the job that compares both use it, so they always agree.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from abreast.errors import did_you_mean
from abreast.verdicts.evidence import Rule
from abreast.verdicts.judgement import Judgement, judge
from abreast.verdicts.table import CPU_TIME, EVERY_CASE, SIDES, TIME, Row, judged_as
from abreast.verdicts.track import Track


@dataclass
class Case:
    name: str
    tracks: dict[str, Track] = field(default_factory=dict)
    """By judged metric."""
    problems: dict[str, Row] = field(default_factory=dict)
    """By side."""

    @property
    def has_failed(self) -> bool:
        return any(row.reading.status != "skipped" for row in self.problems.values())

    @property
    def open_track(self) -> Track | None:
        """One that more pairs could decide."""
        for track in () if self.problems else self.tracks.values():
            if track.is_open:
                return track
        return None

    def add(self, row: Row, metric: str, rule: Rule | None) -> None:
        """Without a `rule`, the row only tells how the case is doing."""
        reading = row.reading
        if reading.status != "ok":
            self.problems[row.side] = row
            return
        if self.problems and row.side in self.problems and self.problems[row.side].job < row.job:
            del self.problems[row.side]
        if rule is None:
            return
        track = self.tracks.get(metric) or self.tracks.setdefault(metric, Track(rule))
        kind = track.kind if track.first else reading
        if reading.unit == kind.unit and reading.direction == kind.direction:
            track.add(row)
        else:
            self.problems[row.side] = _mismatch(row, kind.unit, kind.direction)

    def add_witness(self, row: Row) -> None:
        if TIME in self.tracks and row.reading.status == "ok":
            self.tracks[TIME].add_witness(row)

    def judgements(self, general_failure: Row | None) -> list[Judgement]:
        found = [judge(track) for track in self.tracks.values()]
        problems = [*self.problems.values(), *filter(None, [general_failure])]
        if not problems:
            note = "it reports none of the judged metrics"
            return found or [Judgement(self.name, TIME, "s", None, "skipped", note=note)]
        worst = min(problems, key=lambda row: row.reading.status == "skipped").reading
        sides = {row.side for row in problems if row.reading.note == worst.note}
        note = f"{'both sides' if len(sides) == 2 else min(sides)}: {worst.note}"
        blank = Judgement(self.name, worst.metric, worst.unit, worst.direction, "failed")
        return [
            replace(
                one,
                verdict="skipped" if worst.status == "skipped" else "failed",
                change=None,
                low=None,
                high=None,
                more_pairs=None,
                note=note,
                faulty=sorted({row.side for row in problems}),
            )
            for one in found or [blank]
        ]


class Ledger:
    def __init__(self, rules: Mapping[str, Rule], case_count: int) -> None:
        """`rules` are by metric. Each one's alpha is split here over all cases, selected or not."""
        self._rules = {
            metric: replace(rule, alpha=rule.alpha / max(1, case_count))
            for metric, rule in rules.items()
        }
        self.cases: dict[str, Case] = {}
        self._general = Case(EVERY_CASE)
        self._metrics: set[str] = set()

    def add(self, row: Row) -> None:
        name = row.reading.case
        metric = judged_as(row.reading.metric)
        self._metrics.add(metric)
        rule = self._rules.get(metric)
        if metric == CPU_TIME and name in self.cases:
            self.cases[name].add_witness(row)
        if rule is None and metric != TIME:
            return
        if name == EVERY_CASE and row.launch is None:
            self._general.add(row, metric, None)
            return
        if name not in self.cases:
            self.cases[name] = Case(name)
        self.cases[name].add(row, metric, rule)

    def drop_halves(self) -> None:
        """Those of pairs that will never be completed."""
        for case in self.cases.values():
            for track in case.tracks.values():
                track.drop_halves()

    @property
    def is_blocked(self) -> bool:
        """A whole side could not be built or launched."""
        return self._general.has_failed

    def failures(self) -> list[Row]:
        rows = (
            row for case in (self._general, *self.cases.values()) for row in case.problems.values()
        )
        return [row for row in rows if row.reading.status != "skipped"]

    def judgements(self, *, is_whole: bool = True) -> list[Judgement]:
        """`is_whole`: no case was filtered out, so a metric that none reports is a mistake."""
        if self.is_blocked and not self.cases:
            return self._general.judgements(None)
        failure = next(iter(self._general.problems.values()), None)
        found = [one for case in self.cases.values() for one in case.judgements(failure)]
        has_worked = not failure and any(not case.problems for case in self.cases.values())
        return [*found, *self._unknown_metrics()] if is_whole and has_worked else found

    def _unknown_metrics(self) -> Iterator[Judgement]:
        for metric in self._rules:
            if metric not in self._metrics:
                advice = did_you_mean(metric, sorted(self._metrics))
                note = f"no case reports the metric '{metric}'. {advice}"
                yield Judgement(EVERY_CASE, metric, "", None, "failed", note=note, faulty=[*SIDES])


def _mismatch(row: Row, unit: str, direction: str | None) -> Row:
    reading = row.reading
    kinds = (
        f"'{unit}' with '{reading.unit}'"
        if unit != reading.unit
        else f"direction '{direction}' with '{reading.direction}'"
    )
    note = f"cannot compare {kinds}. Give each quantity a name of its own, and one unit"
    return replace(row, reading=replace(reading, value=None, status="failed", note=note))
