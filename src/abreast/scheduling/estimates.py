"""How long a result will take, going by how long its like took before."""

import statistics
from dataclasses import dataclass

from abreast.files import digest
from abreast.measuring.progress import forecast
from abreast.measuring.series import Series
from abreast.measuring.task import MeasureTask
from abreast.store import Store

_FIRST_GUESS = 120
_SHORTEST_DEFAULT_TIMEOUT = 60
_SURVEY_SECONDS = 10
_LEAST_LAUNCHES = 4
"""A warm-up and one pair are made whatever the budget."""


@dataclass(frozen=True)
class Estimate:
    seconds: float
    most: float
    """If it uses its whole budget."""
    is_guess: bool


class Estimator:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._means: dict[str, dict[str, float]] = {}

    def of(self, series: Series) -> Estimate:
        """Of what the series still lacks."""
        task = series.task
        # Only slow launches make a user raise the time-out beyond the budget.
        is_slow = task.timeout > default_timeout(task.budget)
        left = max(task.budget - series.spent, _LEAST_LAUNCHES * task.timeout if is_slow else 0)
        most = 1.1 * left + _SURVEY_SECONDS
        means = self._means_of(_kind(task))
        own = means.get(task.subject.name)
        if series.open_tracks and (seconds := forecast(series).seconds_left) is not None:
            return Estimate(min(most, seconds + 1), most, is_guess=False)
        if own is not None:
            return Estimate(min(most, max(own - series.seconds, own / 4)), most, is_guess=False)
        # The benchmark's other variants and platforms are the next best thing.
        seconds = statistics.fmean(means.values()) if means else _FIRST_GUESS
        return Estimate(min(seconds, max(1, left)), most, is_guess=True)

    def _means_of(self, kind: str) -> dict[str, float]:
        if kind not in self._means:
            earlier = self._store.durations(kind)
            self._means[kind] = {name: statistics.fmean(own) for name, own in earlier.items()}
        return self._means[kind]


def default_timeout(budget: float) -> float:
    """Of one launch."""
    return max(budget, _SHORTEST_DEFAULT_TIMEOUT)


def note(store: Store, task: MeasureTask, seconds: float) -> None:
    store.note_duration(_kind(task), task.subject.name, seconds)


def longest_round(store: Store, task: MeasureTask) -> float:
    """The last time; failing that, the least of the benchmark's other variants and platforms."""
    latest = {name: own[-1] for name, own in store.durations(digest(_kind(task), "round")).items()}
    return latest.get(task.subject.name, min(latest.values(), default=0))


def note_round(store: Store, task: MeasureTask, seconds: float) -> None:
    store.note_duration(digest(_kind(task), "round"), task.subject.name, seconds)


def _kind(task: MeasureTask) -> str:
    """The same for every commit."""
    program = task.subject.settings.model_dump(include={"harness", "command", "bench", "ctest"})
    return digest(task.subject.benchmark, program, task.selection)
