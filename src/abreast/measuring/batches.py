"""Chooses the cases of the next launch.

Each case gets an equal share of time, not of pairs, so a few slow cases cannot starve the rest.
A launch holds few cases, which keeps the halves of a pair close in time, but enough to pay for
starting the program. A slow case makes its whole batch look slow, so the batch falls apart and
each learns its own cost.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from abreast.measuring.pacing import Pacer
from abreast.measuring.series import Series
from abreast.verdicts.table import PEAK_MEMORY, TIME, Pace
from abreast.verdicts.track import Track, Wish

_STARTUPS_PER_LAUNCH = 10
_LONGEST_FILTER = 20_000
_MOST_TRIES = 3


@dataclass(frozen=True)
class Batch:
    cases: list[str]
    pace: Pace
    launches: tuple[int, ...] = (1, 1)
    """By side."""
    fair_seconds: float = math.inf
    """Its cases' part of the budget that is left. Past that, a block gives way to the others."""


class _Need(NamedTuple):
    """Cases with equal needs can share a launch."""

    wish: Wish
    repetitions: int
    program: str


class Batcher:
    def __init__(self, series: Series, pacer: Pacer) -> None:
        self._series, self._costs, self._pacer = series, series.costs, pacer
        self._tries: Counter[str] = Counter()
        """By case: the batches made for its first pair."""
        # Peak memory is known only of a whole launch.
        self.most_cases = 1 if PEAK_MEMORY in series.task.rules else series.task.harness.most_cases

    def warm_ups(self, cases: list[str]) -> Iterator[Batch]:
        for own in self._series.by_program(cases):
            program = self._series.program_of[own[0]]
            sharers = sum(
                self._series.program_of[case] == program for case in self._series.selected
            )
            seconds, done = self._pacer.warm_up_length(min(sharers, self.most_cases)), 0
            while batch := self._first(own[done:], seconds):
                yield Batch(batch, Pace(seconds))
                done += len(batch)

    def until_settled(self) -> Iterator[Batch]:
        """Ends when no open case fits in what is left of the budget."""
        while needs := self._queue():
            # Sorting a long queue for every launch would cost more than it gains.
            rest = len(needs) * 3 // 4 if self._series.task.harness.can_select else len(needs) - 1
            while len(needs) > rest and (batch := self._batch(needs)):
                yield batch
                for case in batch.cases:
                    del needs[case]

    def _queue(self) -> dict[str, _Need]:
        """The cases that may be launched, those that had least time first."""
        tracks = self._series.open_tracks
        # Every case gets one pair whatever it costs, so that there is an estimate to show.
        paired = {case: track for case, track in tracks.items() if track.evidence}
        unpaired = {
            case: track
            for case, track in tracks.items()
            if case not in paired and self._tries[case] < _MOST_TRIES
        }
        wishes = {case: self._wish(case, track) for case, track in (unpaired or paired).items()}
        prices = {case: self._costs.pair(case, w.case_seconds or 0) for case, w in wishes.items()}
        most = math.inf if unpaired else self._left
        queue = [case for case in wishes if prices[case] <= most]
        queue.sort(key=lambda case: self._costs.spent[case] + prices[case])
        least = self._pacer.least_repetitions
        programs = self._series.program_of
        return {
            c: _Need(wishes[c], least(c, wishes[c], tracks[c].evidence), programs[c]) for c in queue
        }

    def _batch(self, needs: dict[str, _Need]) -> Batch | None:
        first, need = next(iter(needs.items()))
        seconds, block = need.wish.case_seconds or 0, need.wish.block
        is_unpaired = not self._series.open_tracks[first].evidence
        most = math.inf if is_unpaired else self._left
        if self._costs.pair(first, seconds) > most:
            return None
        cases = self._first((case for case in needs if needs[case] == need), seconds, most)
        self._tries.update(cases if is_unpaired else ())
        repetitions = max(need.repetitions, self._pacer.cheap_repetitions(cases, need.wish))
        pace = Pace(seconds, repetitions, any(block))
        if not pace.shuffled:
            return Batch(cases, pace)
        price = self._series.cost({case: self._costs.pair(case, seconds) for case in cases})
        if is_unpaired and price * repetitions * max(block) > self._left:
            return Batch(cases, Pace(seconds))
        return Batch(cases, pace, block, self._left * len(cases) / len(self._series.open_tracks))

    @property
    def _left(self) -> float:
        return self._series.task.budget - self._series.spent

    def _wish(self, case: str, track: Track) -> Wish:
        wish = track.wish
        if wish.case_seconds is not None:
            return wish
        if self._tries[case]:  # A counter may be missing from short launches.
            return wish._replace(case_seconds=self._pacer.long_seconds)
        timed = self._series.ledger.cases[case].tracks.get(TIME)
        iteration = min(reading.value or 0 for reading in timed.first.values()) if timed else 0
        return wish._replace(case_seconds=self._pacer.first_length(case, iteration))

    def _first(
        self, cases: Iterable[str], case_seconds: float, most_seconds: float = math.inf
    ) -> list[str]:
        if not self._series.task.harness.can_select:
            return list(cases)
        batch: list[str] = []
        length, total, measuring = 0, 0.0, 0.0
        for case in cases:
            length += len(case)
            total += self._costs.pair(case, case_seconds)
            measuring += self._costs.repetition(case, case_seconds)
            is_paid_for = measuring > _STARTUPS_PER_LAUNCH * self._costs.startup
            is_full = len(batch) == self.most_cases or length > _LONGEST_FILTER
            if batch and (is_paid_for or is_full or total > most_seconds):
                break
            batch.append(case)
        return batch
