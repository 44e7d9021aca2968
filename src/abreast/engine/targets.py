"""Reads from Snakemake's settings what was asked for, and what was forced."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abreast.errors import InputError, did_you_mean
from abreast.planning.plan import Plan
from abreast.results.layout import LATEST, RESULTS

WORKERS = {
    "checkout": ["checkout_source"],
    "configure": ["configure_build"],
    "build": ["compile_build"],
    "run": ["run_pack"],
    "parse": ["parse_result"],
    "compare": ["compare_result", "gather_results"],
    "report": ["write_report"],
}
"""A rule with wildcards cannot be a target, so each target has such rules behind it."""
ROUTINES = {"bench-comparative": "cpu", "gpu-bench-comparative": "gpu"}
"""These are `compare`, on one kind of platform."""
NIGHTLY = "nightly"
_BUILD_TARGETS = ("checkout", "configure", "build")


@dataclass(frozen=True)
class Forced:
    measuring: bool
    building: bool


@dataclass(frozen=True)
class Wanted:
    results: list[str]
    builds: bool


def take_routine(settings: Any) -> list[str]:
    """As config settings. The words beside a routine's target name its benches."""
    targets = {str(target) for target in settings.targets or ()}
    asked = targets & ROUTINES.keys()
    if len(asked) > 1:
        raise InputError("Run one of the two targets at a time, or 'compare' for all platforms.")
    if asked:
        settings.targets = frozenset(asked)
    return [
        setting
        for routine in asked
        for setting in (
            f"routine={ROUTINES[routine]}",
            *(f"benchmark={b}" for b in targets - asked),
        )
    ]


def take_forced(settings: Any) -> Forced:
    """Moves forcing from each target to its workers, and tells what the store must not reuse."""
    asked = {*(settings.forcerun or ()), *(settings.targets or () if settings.forcetargets else ())}
    forced = {worker for name in asked for worker in WORKERS.get(name, [name])}
    settings.forcerun = frozenset(forced)
    building = any(forced.intersection(WORKERS[target]) for target in _BUILD_TARGETS)
    return Forced(settings.forceall or "run_pack" in forced, settings.forceall or building)


def take_wanted(settings: Any, plan: Plan) -> Wanted:
    """Also lets results/latest stand for this comparison, whose id nobody knows in advance."""
    # An included file cannot name the default target.
    targets = [_in_this_comparison(str(target), plan) for target in settings.targets or ["compare"]]
    settings.targets = frozenset(targets)
    folders = {os.path.relpath(Path(target).parent, plan.view.root) for target in targets}
    only_single_results = folders <= plan.results.keys()
    results = [r for r in plan.results if r in folders or not only_single_results]
    return Wanted(results, any(target in _BUILD_TARGETS for target in targets))


def _in_this_comparison(target: str, plan: Plan) -> str:
    if target in WORKERS or target in ROUTINES:
        return target
    parts = Path(os.path.relpath(target)).parts
    if len(parts) < 3 or parts[0] != RESULTS.name:
        raise InputError(
            f"'{target}' is no target. {did_you_mean(target, [*WORKERS, *ROUTINES, NIGHTLY])}"
        )
    if parts[1] not in (plan.view.id, LATEST.name):
        raise InputError(
            f"{target} belongs to another comparison; these settings make {plan.view.root}. "
            f"Give the revisions and options that made it, or ask for a file under {LATEST}."
        )
    result = "/".join(parts[2:-1])
    if result and result not in plan.results:
        raise InputError(f"there is no result '{result}'. {did_you_mean(result, plan.results)}")
    return str(plan.view.root.joinpath(*parts[2:]))
