"""A result that measured one side only: its numbers, beside a saved baseline's if there are any."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from abreast.measuring.task import MeasureTask
from abreast.results.comparison import ResultSummary
from abreast.verdicts import apart
from abreast.verdicts.judgement import Judgement
from abreast.verdicts.table import CANDIDATE, HEADLINES, TIME, Row


@dataclass(frozen=True)
class Stored:
    hardware: str
    host: str
    launches: Mapping[tuple[str, str, str], list[float]]
    """By case, metric and unit."""

    def other_machine(self, summary: ResultSummary) -> str:
        """How its machine differs from this result's, if it does."""
        now = summary.machine
        if now and now.hardware != self.hardware:
            return f"{self.hardware}, not {now.hardware}"
        return f"{self.host}, not {now.host}" if now and now.host != self.host else ""


def judgements(
    task: MeasureTask,
    summary: ResultSummary,
    paired: list[Judgement],
    rows: Iterable[Row],
    stored: Stored | None,
) -> Iterator[Judgement]:
    """The candidate was launched as both sides, until they were shown to agree."""
    values = defaultdict(list)
    for row in rows:
        if row.pair is not None and row.reading.value is not None:
            values[row.reading.case, row.reading.metric, row.pace.case_seconds].append(
                row.reading.value
            )
    for one in paired:
        now = values[one.case, one.metric, one.case_seconds]
        plain = Judgement(one.case, one.metric, one.unit, one.direction, "measured")
        if one.faulty or one.verdict == "skipped" or not now:
            verdict = "undecided" if one.verdict in ("added", "removed") else one.verdict
            note = one.note.partition(": ")[2] if one.faulty and ": " in one.note else one.note
            yield replace(plain, verdict=verdict, note=note, faulty=[CANDIDATE] * bool(one.faulty))
            continue
        plain = replace(plain, candidate=statistics.median(now), case_seconds=one.case_seconds)
        if stored is None:
            yield plain
        elif before := stored.launches.get((one.case, one.metric, one.unit)):
            found = apart.judge(
                plain, before, now, task.rules[TIME if one.metric in HEADLINES else one.metric]
            )
            is_elsewhere = stored.other_machine(summary)
            yield (
                replace(found, verdict="measured", low=None, high=None, note="")
                if is_elsewhere
                else found
            )
        else:
            yield replace(plain, verdict="added")
    if stored and not any(one.faulty for one in paired) and not summary.stop:
        present = {one.case for one in paired}
        for (case, metric, unit), before in stored.launches.items():
            if case not in present and task.selects(case):
                yield Judgement(case, metric, unit, None, "removed", statistics.median(before))
