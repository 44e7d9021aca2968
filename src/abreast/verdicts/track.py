"""One metric of one case: its evidence at each launch length, and the length that counts."""

from dataclasses import replace
from typing import NamedTuple

from abreast.verdicts import steadiness
from abreast.verdicts.evidence import Evidence, Rule
from abreast.verdicts.pairing import Pairing
from abreast.verdicts.sample import BLOCK_PAIRS, middle
from abreast.verdicts.table import SIDES, Reading, Row

# Each launch length is a test of its own. The first gets this part of the error budget, the second
# this part of the rest, and so on. It is small, so that under 1% of reports are false in practice.
_SHARE_OF_ALPHA = 0.27


class Wish(NamedTuple):
    """How a case should be launched next."""

    case_seconds: float | None
    """None where any length will do."""
    block: tuple[int, ...] = (0, 0)
    """By side: the launches that its shuffled block lacks."""
    is_check: bool = False


class _Standing(NamedTuple):
    case_seconds: float | None
    check_seconds: float | None = None
    """The length of the launches that must yet bear the verdict out."""


class Track:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.first: dict[str, Reading] = {}
        """By side."""
        self._pairing, self._witness = Pairing(), Pairing()
        self._evidence: dict[float, Evidence] = {}
        self._known_standing: _Standing | None = None

    @property
    def kind(self) -> Reading:
        return next(iter(self.first.values()))

    @property
    def evidence(self) -> Evidence | None:
        seconds = self._standing.case_seconds
        return None if seconds is None else self._evidence[seconds]

    @property
    def case_seconds(self) -> float:
        """The launch length that counts."""
        return self._standing.case_seconds or 0

    @property
    def lengthened_to(self) -> float | None:
        seconds = self._standing.case_seconds
        return None if seconds == next(iter(self._evidence), None) else seconds

    @property
    def is_open(self) -> bool:
        evidence = self.evidence
        is_settled = evidence and evidence.changed is not None and not self._standing.check_seconds
        return not is_settled and len(self.first) == len(SIDES)

    @property
    def wish(self) -> Wish:
        seconds, check_seconds = self._standing
        if check_seconds:
            return Wish(check_seconds, is_check=True)
        done = 0 if seconds is None else len(self._evidence[seconds].sample.block)
        if done >= BLOCK_PAIRS:
            return Wish(seconds)
        halves = [row for row in self._pairing.halves.values() if row.pace.shuffled]
        if halves and seconds is None:
            seconds = halves[-1].pace.case_seconds
        sides = [row.side for row in halves if row.pace.case_seconds == seconds]
        return Wish(seconds, tuple(max(0, BLOCK_PAIRS - done - sides.count(s)) for s in SIDES))

    def pairs_missing(self) -> int | None:
        if self._standing.check_seconds:
            return 3
        return self.evidence.pairs_missing() if self.evidence else BLOCK_PAIRS

    def add(self, row: Row) -> None:
        self.first.setdefault(row.side, row.reading)
        if (pair := self._pairing.add(row)) is None:
            return
        self._known_standing = None
        if row.pair is None:
            return
        seconds = row.pace.case_seconds
        if seconds not in self._evidence:
            share = _SHARE_OF_ALPHA * (1 - _SHARE_OF_ALPHA) ** len(self._evidence)
            self._evidence[seconds] = Evidence(replace(self.rule, alpha=self.rule.alpha * share))
        self._evidence[seconds].add(pair)

    def drop_halves(self) -> None:
        self._pairing.halves.clear()

    def add_witness(self, row: Row) -> None:
        """CPU time, which shows what long launches add even where waiting drowns it."""
        if self._witness.add(row):
            self._known_standing = None

    @property
    def _standing(self) -> _Standing:
        """Follows from the rows alone, not from when it is asked for."""
        if self._known_standing is None:
            first = next(iter(self._evidence), None)
            self._known_standing = _Standing(None) if first is None else self._checked(first, False)
        return self._known_standing

    def _checked(self, seconds: float, was_lengthened: bool) -> _Standing:
        if self._evidence[seconds].changed is None:
            return _Standing(seconds)
        long = self._length_to_check(seconds, was_lengthened)
        if long is None:
            return _Standing(seconds)
        worse = 1 if self.kind.unit == "s" else -1
        own, witness = self._pairing.pairs, self._witness.pairs
        is_witnessed = steadiness.mostly_computes(own[seconds], witness.get(seconds, []))
        findings = [
            steadiness.holds(pairs[seconds], pairs.get(long, []), self.rule.resolution, worse)
            for pairs in ([own, witness] if is_witnessed else [own])
        ]
        if False in findings and long in self._evidence:
            return self._checked(long, True)
        return _Standing(seconds, None if all(findings) else long)

    def _length_to_check(self, seconds: float, was_lengthened: bool) -> float | None:
        unit, sample = self.kind.unit, self._evidence[seconds].sample
        # Counts and sizes may well grow with the length; only speed must not depend on it.
        if not seconds or not (unit == "s" or unit.endswith("/s")):
            return None
        warm_up = next(iter(self._pairing.pairs))
        if warm_up > seconds:
            return warm_up
        iteration = max(map(middle, sample.sides())) if unit == "s" else 0
        is_suspect = steadiness.may_time_only_set_up(iteration, seconds, middle(sample.changes))
        return steadiness.longer(seconds, iteration) if is_suspect or was_lengthened else None
