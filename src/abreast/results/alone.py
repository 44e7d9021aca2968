"""A result that measured one side only: its numbers, beside a saved baseline's if there are any."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from abreast.measuring.task import MeasureTask
from abreast.results.comparison import ResultSummary
from abreast.verdicts import apart
from abreast.verdicts.judgement import Judgement, Verdict
from abreast.verdicts.table import CANDIDATE, Row, judged_as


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
        if row.pair is not None and (found := row.reading).value is not None:
            values[found.case, found.metric, row.pace.case_seconds].append(found.value)
    is_comparable = bool(stored and not stored.other_machine(summary))
    for one in paired:
        now = values[one.case, one.metric, one.case_seconds]
        plain = _of_one_side(one, now)
        if stored is None or plain.verdict != "measured":
            yield plain
        elif before := stored.launches.get((one.case, one.metric, one.unit)):
            rule = task.rules[judged_as(one.metric)]
            judged = apart.judge(plain, before, now, rule)
            shown = replace(plain, baseline=judged.baseline, change=judged.change)
            yield judged if is_comparable else shown
        else:
            yield replace(plain, verdict="added")
    if stored and not any(one.faulty for one in paired) and not summary.stop:
        present = {one.case for one in paired}
        for (case, metric, unit), before in stored.launches.items():
            if case not in present and task.selects(case):
                yield Judgement(case, metric, unit, None, "removed", statistics.median(before))


def _of_one_side(paired: Judgement, values: list[float]) -> Judgement:
    plain = Judgement(paired.case, paired.metric, paired.unit, paired.direction, "measured")
    if paired.faulty:
        note = re.sub(r"^(baseline|candidate|both sides): ", "", paired.note)
        return replace(plain, verdict=paired.verdict, note=note, faulty=[CANDIDATE])
    if not values:
        verdict: Verdict = "skipped" if paired.verdict == "skipped" else "undecided"
        return replace(plain, verdict=verdict, note=paired.note)
    return replace(plain, candidate=statistics.median(values), case_seconds=paired.case_seconds)
