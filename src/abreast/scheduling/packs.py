"""Decides how many jobs measure the unfinished results, which each takes, and for how long."""

import math
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from abreast.measuring import needs
from abreast.measuring.task import MeasureTask
from abreast.scheduling.estimates import Estimate
from abreast.scheduling.packing import pack
from abreast.scheduling.requests import Request, Site

_SOLVER_SECONDS = 3
_USUAL_JOBS = 4
_MOST_JOBS = 32
_LEAST_JOB_SECONDS = 10
_SPARE_MINUTES = 2
_USABLE_PART_OF_LIMIT = 0.8


@dataclass(frozen=True)
class Pack:
    """One job's results. Having finished its own, it takes those of its pool that still wait."""

    pool: str
    results: list[str]
    request: Request | None = None
    minutes: int = 0
    """These two are what it asks of Slurm."""
    lanes: int = 1
    """The results that it may measure side by side."""


def make(
    tasks: Mapping[str, MeasureTask],
    estimates: Mapping[str, Estimate],
    site: Site | None,
    gpu_budget: float | None,
) -> dict[str, Pack]:
    """`estimates` are of the results that need measuring."""
    packs = _on_cluster(tasks, estimates, site, gpu_budget) if site else _here(tasks, estimates)
    for one in packs.values() if gpu_budget else ():
        # A budget decides most where the cheapest come first.
        one.results.sort(key=lambda result: estimates[result].gpu_seconds or math.inf)
    return packs


def _here(tasks: Mapping[str, MeasureTask], estimates: Mapping[str, Estimate]) -> dict[str, Pack]:
    """One job, with a lane for each GPU. Lanes take the longest result that waits."""
    on_gpus = [name for name in estimates if tasks[name].subject.gpu]
    on_gpus.sort(key=lambda name: -estimates[name].seconds)
    kinds = {
        (tasks[n].subject.platform.name, tasks[n].subject.benchmark): tasks[n] for n in on_gpus
    }
    lanes = len({share.cores[0] for task in kinds.values() for share in needs.shares(task)})
    order = [*dict.fromkeys([*on_gpus, *estimates])]
    return {"here": Pack("here", order, lanes=max(1, min(lanes, len(on_gpus))))} if order else {}


def _on_cluster(
    tasks: Mapping[str, MeasureTask],
    estimates: Mapping[str, Estimate],
    site: Site,
    gpu_budget: float | None,
) -> dict[str, Pack]:
    pools: defaultdict[Request, dict[str, float]] = defaultdict(dict)
    for name, estimate in estimates.items():
        pools[site.for_measuring(tasks[name].subject)][name] = estimate.seconds
    packs, deadline = {}, time.monotonic() + _SOLVER_SECONDS
    for number, (request, seconds) in enumerate(pools.items(), 1):
        pool, gpus = f"measure{number}", request.gpus * request.nodes
        affordable = gpu_budget / gpus if gpu_budget and gpus else math.inf
        count = min(len(seconds), _job_count(request, min(affordable, sum(seconds.values()))))
        fair_deadline = min(deadline, time.monotonic() + _SOLVER_SECONDS / len(pools))
        for index, results in enumerate(pack(seconds, count, fair_deadline), 1):
            asked = min(affordable, _seconds_to_ask([estimates[name] for name in results]))
            minutes = min(math.ceil(asked / 60) + _SPARE_MINUTES, request.most_minutes)
            packs[f"{pool}-{index}"] = Pack(pool, results, request, minutes)
    return packs


def _job_count(request: Request, seconds: float) -> int:
    """All are queued at once, so the queue is paid once."""
    wanted = request.most_jobs or _USUAL_JOBS
    side_by_side = max(1, min(wanted, request.slots, int(seconds / _LEAST_JOB_SECONDS)))
    within_limit = math.ceil(seconds / (_USABLE_PART_OF_LIMIT * 60 * request.most_minutes))
    waves = max(1, math.ceil(within_limit / side_by_side))
    return min(waves * side_by_side, request.most_jobs or _MOST_JOBS)


def _seconds_to_ask(estimates: list[Estimate]) -> float:
    """Too much forfeits a gap in the schedule, but too little costs the queue a second time."""
    surprise = max((one.most - one.seconds for one in estimates if one.is_guess), default=0)
    return min(2 * sum(one.seconds for one in estimates) + surprise, sum(e.most for e in estimates))
