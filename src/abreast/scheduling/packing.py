"""Divides work among jobs so that they finish together."""

import heapq
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress

_CLOSE_ENOUGH = 1.01
_MOST_VARIABLES = 400


def pack(seconds: Mapping[str, float], count: int, deadline: float) -> list[list[str]]:
    """Each job's items, longest first. The solver stops at `deadline`, by the monotonic clock."""
    order = sorted(seconds, key=seconds.__getitem__, reverse=True)

    def makespan(packs: list[list[str]]) -> float:
        return max(sum(seconds[item] for item in one) for one in packs)

    best = _filled({}, order, seconds, count)
    least = max(sum(seconds.values()) / count, seconds[order[0]])
    # No division of equal guesses beats the plain one.
    if makespan(best) > _CLOSE_ENOUGH * least and len({*seconds.values()}) > 1:
        # The small items fill the gaps, wherever the large ones go.
        places = _solve(order[: _MOST_VARIABLES // count], seconds, count, least, deadline)
        best = min(best, _filled(places, order, seconds, count), key=makespan)
    return [one for one in best if one]


def _filled(
    places: Mapping[str, int], order: list[str], seconds: Mapping[str, float], count: int
) -> list[list[str]]:
    """Gives each item without a place to the job that has least, so any `places` will do."""
    packs = [[item for item in order if places.get(item) == job] for job in range(count)]
    loads = sorted((sum(seconds[item] for item in one), job) for job, one in enumerate(packs))
    for item in (item for item in order if item not in places):
        load, job = loads[0]
        packs[job].append(item)
        heapq.heapreplace(loads, (load + seconds[item], job))
    return packs


def _solve(
    items: list[str], seconds: Mapping[str, float], count: int, least: float, deadline: float
) -> dict[str, int]:
    """By item, its job: as many as the solver has placed in time."""
    if (patience := deadline - time.monotonic()) <= 0:
        return {}
    import pulp  # Slow to load, and seldom needed.

    problem = pulp.LpProblem("packing", pulp.LpMinimize)
    longest = problem.add_variable("longest", lowBound=least)
    # Jobs are alike, so the nth largest item need not look beyond the nth job.
    chosen = {
        (item, job): problem.add_variable(f"x_{index}_{job}", cat=pulp.LpBinary)
        for index, item in enumerate(items)
        for job in range(min(count, index + 1))
    }
    problem += longest
    for item in items:
        problem += pulp.lpSum(chosen.get((item, job), 0) for job in range(count)) == 1
    for job in range(count):
        problem += pulp.lpSum(seconds[i] * chosen.get((i, job), 0) for i in items) <= longest
    with suppress(pulp.PulpSolverError, OSError, subprocess.SubprocessError):
        limits = {"timeLimit": patience, "gapRel": _CLOSE_ENOUGH - 1}
        problem.solve(pulp.COIN_CMD(path=pulp.PULP_CBC_CMD.pulp_cbc_path, msg=False, **limits))
    return {item: job for (item, job), choice in chosen.items() if (choice.value() or 0) > 0.5}
