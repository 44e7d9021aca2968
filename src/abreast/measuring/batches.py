"""Chooses the cases of the next launch.

Each case gets an equal share of time, not of pairs, so a few slow cases cannot starve the rest.
A launch holds few cases, which keeps the halves of a pair close in time, but enough to pay for
starting the program. A slow case makes its whole batch look slow, so the batch falls apart and
each learns its own cost.
"""

from collections.abc import Iterable, Iterator

from abreast.measuring.series import Series

_STARTUPS_PER_LAUNCH = 10
_MOST_CASES = 200
_LONGEST_FILTER = 20_000


class Batcher:
    def __init__(self, series: Series, startup_seconds: float) -> None:
        self._series = series
        self._pair_startup = 2 * startup_seconds
        self._least_pair_seconds = 2 * series.jobs[-1].case_seconds
        self.most_cases = _MOST_CASES

    def covering(self, cases: list[str]) -> Iterator[list[str]]:
        done = 0
        while batch := self._first(cases[done:]):
            yield batch
            done += len(batch)

    def next_batch(self) -> list[str]:
        """Empty when no open case fits in what is left of the budget."""
        series = self._series
        cases, seconds = series.ledger.cases, series.pair_seconds
        open_cases = series.open_cases
        # Every case gets one pair whatever it costs, so that there is an estimate to show.
        if unpaired := [name for name in open_cases if not cases[name].pairs]:
            return self._first(unpaired)
        left = series.task.budget - series.spent
        affordable = [name for name in open_cases if seconds[name] <= left]
        affordable.sort(key=lambda name: (len(cases[name].pairs) + 1) * seconds[name])
        return self._first(affordable, left)

    def _first(self, cases: Iterable[str], most_seconds: float = float("inf")) -> list[str]:
        if not self._series.task.harness.can_select:
            return list(cases)
        batch: list[str] = []
        length, total, measuring = 0, 0.0, 0.0
        for case in cases:
            seconds = self._series.pair_seconds.get(case, self._least_pair_seconds)
            length += len(case)
            total += seconds
            measuring += max(seconds - self._pair_startup, self._least_pair_seconds)
            is_paid_for = measuring > _STARTUPS_PER_LAUNCH * self._pair_startup
            is_full = len(batch) == self.most_cases or length > _LONGEST_FILTER
            if batch and (is_paid_for or is_full or total > most_seconds):
                break
            batch.append(case)
        return batch
