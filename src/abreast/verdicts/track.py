"""One metric of one case: pairs its readings, and picks the launch length whose pairs count."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from abreast.verdicts import steadiness
from abreast.verdicts.evidence import Evidence, Rule
from abreast.verdicts.sample import BLOCK_PAIRS, Pair, middle
from abreast.verdicts.table import BASELINE, SIDES, Reading, Row

# Each launch length is a test of its own. The first gets this part of the error budget, the second
# this part of the rest, and so on. It is small, so that under 1% of reports are false in practice.
_SHARE_OF_ALPHA = 0.27
_PAIRS_BEFORE_CHECK = 32
_PLAIN_TO_SEE = math.log(1.5)


class Wish(NamedTuple):
    """How a case should be launched next."""

    case_seconds: float | None
    """None where any length will do."""
    block: tuple[int, ...] = (0, 0)
    """By side: the launches that its shuffled block lacks."""
    is_check: bool = False


class Track:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.first: dict[str, Reading] = {}
        """By side."""
        self.case_seconds: float | None = None
        self.was_lengthened = False
        self._evidence: dict[float, Evidence] = {}
        self._warm_ups: defaultdict[float, list[Pair]] = defaultdict(list)
        self._halves: dict[int, Row] = {}
        self._check_seconds: float | None = None
        self._is_checked = False

    @property
    def kind(self) -> Reading:
        return next(iter(self.first.values()))

    @property
    def evidence(self) -> Evidence | None:
        return None if self.case_seconds is None else self._evidence[self.case_seconds]

    @property
    def awaits_check(self) -> bool:
        return self._check_seconds is not None

    @property
    def is_open(self) -> bool:
        evidence = self.evidence
        is_settled = evidence and evidence.changed is not None and self._check_seconds is None
        return not is_settled and len(self.first) == len(SIDES)

    @property
    def wish(self) -> Wish:
        if self._check_seconds is not None:
            return Wish(self._check_seconds, is_check=True)
        evidence = self.evidence
        lacking = BLOCK_PAIRS - (len(evidence.sample.block) if evidence else 0)
        if lacking <= 0:
            return Wish(self.case_seconds)
        halves = [row for row in self._halves.values() if row.pace.shuffled]
        sides = [row.side for row in halves]
        return Wish(
            halves[0].pace.case_seconds if halves else self.case_seconds,
            tuple(max(0, lacking - sides.count(side)) for side in SIDES),
        )

    def pairs_missing(self) -> int | None:
        if self.awaits_check:
            return 2
        return self.evidence.pairs_missing() if self.evidence else BLOCK_PAIRS

    def add(self, row: Row) -> None:
        self.first.setdefault(row.side, row.reading)
        key = -row.job if row.pair is None else row.pair
        half = self._halves.pop(key, None)
        if half is None or half.side == row.side or half.pace.case_seconds != row.pace.case_seconds:
            self._halves[key] = row
            return
        first, second = (half, row) if half.side == BASELINE else (row, half)
        pair = Pair(first.reading.value or 0.0, second.reading.value or 0.0, row.pace.shuffled)
        seconds = row.pace.case_seconds
        if row.pair is None:
            self._warm_ups[seconds].append(pair)
        else:
            if seconds not in self._evidence:
                share = _SHARE_OF_ALPHA * (1 - _SHARE_OF_ALPHA) ** len(self._evidence)
                self._evidence[seconds] = Evidence(
                    replace(self.rule, alpha=self.rule.alpha * share)
                )
            self._evidence[seconds].add(pair)
            if self.case_seconds is None:
                self.case_seconds = seconds
        if not self._is_checked:
            self._check()

    def _check(self) -> None:
        evidence = self.evidence
        if not evidence or (
            evidence.changed is None and len(evidence.sample) < _PAIRS_BEFORE_CHECK
        ):
            return
        seconds = self._check_seconds or self._length_to_check(evidence)
        if seconds is None:
            self._is_checked = True
            return
        long = [*self._warm_ups[seconds]]
        long += self._evidence[seconds].sample.pairs if seconds in self._evidence else []
        worse = 1 if self.kind.unit == "s" else -1
        self._check_seconds = None
        if long and not steadiness.standing_doubts(
            evidence.sample, long, self.rule.resolution, worse
        ):
            self._is_checked = True
        elif len(long) < steadiness.LONG_PAIRS_TO_REFUTE or seconds not in self._evidence:
            self._check_seconds = seconds
        else:
            self.case_seconds, self.was_lengthened = seconds, True
            self._check()

    def _length_to_check(self, evidence: Evidence) -> float | None:
        unit, own = self.kind.unit, self.case_seconds
        # Counts and sizes may well grow with the length; only speed must not depend on it.
        if not own or not (unit == "s" or unit.endswith("/s")):
            return None
        if warm_ups := [seconds for seconds in self._warm_ups if seconds > own]:
            return min(warm_ups)
        iteration = max(map(middle, evidence.sample.sides())) if unit == "s" else 0
        # A launch of one iteration may time nothing but a lazy set-up. That could hide a change,
        # but where one is plain to see, it is not worth another costly launch.
        may_hide = iteration > own / 2 and abs(middle(evidence.sample.changes)) < _PLAIN_TO_SEE
        return steadiness.longer(own, iteration) if may_hide or self.was_lengthened else None
