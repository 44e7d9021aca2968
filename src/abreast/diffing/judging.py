"""Verdicts on launches that Abreast did not make."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from abreast.diffing.matching import Launches
from abreast.verdicts.evidence import DEFAULT_RESOLUTION, DEFAULT_THRESHOLD, REPORT_ALPHA, Rule
from abreast.verdicts.judgement import Judgement, Verdict, verdict_of_change
from abreast.verdicts.ledger import Ledger
from abreast.verdicts.sample import BLOCK_PAIRS, middle, relative_change
from abreast.verdicts.table import SIDES, TIME, Pace, Reading, Row

_BY_THRESHOLD = "judge by a plain --threshold, like 5%"


@dataclass(frozen=True)
class Judge:
    metrics: list[str]
    case_count: int
    threshold: float | None = None
    """If given, the change alone decides."""
    direction: str | None = None
    """Of values that do not tell."""
    is_comparable: bool = True

    def judgements(self, cases: Mapping[str, Mapping[str, Launches]]) -> list[Judgement]:
        rule = Rule(DEFAULT_THRESHOLD, DEFAULT_RESOLUTION, REPORT_ALPHA / len(self.metrics))
        ledger = Ledger(dict.fromkeys(self.metrics, rule), self.case_count)
        for metrics in cases.values():
            for metric in {TIME, *self.metrics} & metrics.keys():
                for row in self._rows(metrics[metric]):
                    ledger.add(row)
        return [self._finished(found) for found in ledger.judgements(is_whole=False)]

    def _rows(self, launches: Launches) -> Iterator[Row]:
        """Pairs where there is noise to see; else each side's median, which is no evidence."""
        sound = {s: [r for r in own if r.status == "ok"] for s, own in launches.items()}
        for side, own in launches.items():
            yield from (Row(1, 1, None, side, r) for r in own if r.status != "ok")
        count = min(len(sound.get(side, [])) for side in SIDES)
        if count > 1 and self.threshold is None and self.is_comparable:
            for pair in range(count):
                # Without an order of launching, any one is as good as a shuffled block's.
                pace = Pace(shuffled=pair < BLOCK_PAIRS)
                yield from (Row(1, 1, pair, s, self._directed(sound[s][pair]), pace) for s in SIDES)
            return
        for side, own in sound.items():
            for unit in dict.fromkeys(reading.unit for reading in own):
                alike = [reading for reading in own if reading.unit == unit]
                values = sorted(reading.value or 0 for reading in alike)
                typical = replace(alike[0], value=middle(values)) if alike[1:] else alike[0]
                yield Row(1, 1, None, side, self._directed(typical))

    def _directed(self, reading: Reading) -> Reading:
        is_open = self.direction and not reading.direction
        return replace(reading, direction=self.direction) if is_open else reading

    def _finished(self, found: Judgement) -> Judgement:
        if found.verdict != "undecided" or found.baseline is None or found.candidate is None:
            return found
        if found.pairs:
            if found.note and not found.direction and not found.more_pairs:
                return found
            more = f"about {found.more_pairs} more a side" if found.more_pairs else "more"
            note = f"too few launches for their noise. Give {more}, or {_BY_THRESHOLD}"
            return replace(found, note=note, more_pairs=None)
        change = relative_change(found.baseline, found.candidate)
        verdict: Verdict = found.verdict
        note = ""
        if self.threshold is None:
            note = (
                "one launch a side cannot show the noise between launches. "
                "Give folders of about 10 launches, in numbered files"
                if self.is_comparable
                else "the sides ran on different hardware. Measure both on one machine"
            ) + f", or {_BY_THRESHOLD}"
        elif abs(change) <= self.threshold * (1 + 1e-9):
            verdict = "unchanged"
        else:
            verdict, note = verdict_of_change(found, change)
        finite = change if math.isfinite(change) else None
        return replace(found, verdict=verdict, note=note, change=finite, more_pairs=None)
