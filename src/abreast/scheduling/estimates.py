"""How long a result will take, going by how long its like took before, and on how many GPUs."""

import statistics
from dataclasses import dataclass

from abreast.files import digest
from abreast.measuring import needs
from abreast.measuring.progress import forecast
from abreast.measuring.series import Series
from abreast.measuring.task import MeasureTask, Subject
from abreast.scheduling import slurm
from abreast.scheduling.requests import Site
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
    gpus: int = 0
    """Those that it keeps from others meanwhile."""

    @property
    def gpu_seconds(self) -> float:
        return self.seconds * self.gpus


class Estimator:
    def __init__(self, store: Store, site: Site | None) -> None:
        self._store, self._site = store, site
        self._means: dict[str, dict[str, float]] = {}

    def of(self, series: Series) -> Estimate:
        """Of what the series still lacks."""
        task = series.task
        # Only slow launches make a user raise the time-out beyond the budget.
        is_slow = task.timeout > default_timeout(task.budget)
        left = max(task.budget - series.spent, _LEAST_LAUNCHES * task.timeout if is_slow else 0)
        most = 1.1 * left + _SURVEY_SECONDS
        gpus = gpus_held(task.subject, self._gpus_of_node(task), on_cluster=bool(self._site))
        means = self._means_of(_kind(task))
        own = means.get(task.subject.name)
        if series.open_tracks and (seconds := forecast(series).seconds_left) is not None:
            return Estimate(min(most, seconds + 1), most, is_guess=False, gpus=gpus)
        if own is not None:
            seconds = max(own - series.seconds, own / 4)
            return Estimate(min(most, seconds), most, is_guess=False, gpus=gpus)
        # The benchmark's other variants and platforms are the next best thing.
        seconds = statistics.fmean(means.values()) if means else _FIRST_GUESS
        return Estimate(min(seconds, max(1, left)), most, is_guess=True, gpus=gpus)

    def _gpus_of_node(self, task: MeasureTask) -> int:
        """Where it has a node to itself, and else none."""
        if not (task.subject.gpu and task.subject.settings.exclusive):
            return 0
        if not self._site:
            return len(needs.shares(task)[0].gpus)
        request = self._site.for_measuring(task.subject)
        nodes = slurm.nodes(request.partition)
        return max((node.gpus() for node in nodes if node.gpus(request.gpu_model)), default=0)

    def _means_of(self, kind: str) -> dict[str, float]:
        if kind not in self._means:
            earlier = self._store.durations(kind)
            self._means[kind] = {name: statistics.fmean(own) for name, own in earlier.items()}
        return self._means[kind]


def gpus_held(subject: Subject, granted: int, *, on_cluster: bool) -> int:
    """`granted` is how many it gets on a node, which may be more than it asks for."""
    # Without a cluster, all ranks run on this machine.
    nodes = subject.settings.mpi.nodes if subject.settings.mpi and on_cluster else 1
    return max(granted, subject.gpu.count) * nodes if subject.gpu else 0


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
