"""Reads from Snakemake's settings what was asked for, and what was forced."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abreast.engine.host import Host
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
_TARGETS = (*WORKERS, *ROUTINES, NIGHTLY)
RULES = (*_TARGETS, *(worker for workers in WORKERS.values() for worker in workers))
_BUILD_TARGETS = ("checkout", "configure", "build")


@dataclass(frozen=True)
class Forced:
    measuring: bool
    building: bool


@dataclass(frozen=True)
class Wanted:
    results: list[str]
    builds: bool


class Targets:
    def __init__(self, workflow: Any, host: Host) -> None:
        self._settings, self._host = workflow.dag_settings, host
        # An included file cannot name the default target, and a module's is its first rule.
        default = workflow.default_target
        default = host.name_of("compare") if default in (None, *host.usual_names) else default
        asked = {str(target) for target in self._settings.targets or [default]}
        self.others = {target for target in asked if host.is_others(target)}
        self.own = asked - self.others

    @property
    def is_nightly(self) -> bool:
        return self.own == {self._host.name_of(NIGHTLY)} and not self.others

    def take_routine(self) -> list[str]:
        """As config settings. The words beside a routine's target name its benches."""
        kinds = {self._host.name_of(name): kind for name, kind in ROUTINES.items()}
        asked = self.own & kinds.keys()
        if not asked:
            return []
        if len(asked) > 1:
            raise InputError(
                "Run one of the two targets at a time, or 'compare' for all platforms."
            )
        benches, self.own = self.own - asked, asked
        return [*(f"routine={kinds[one]}" for one in asked), *(f"benchmark={b}" for b in benches)]

    def take_forced(self) -> Forced:
        """Moves forcing from each target to its workers, and tells what must not be reused."""
        settings, usual = self._settings, self._host.usual_names
        asked = {*(settings.forcerun or ()), *(self.own if settings.forcetargets else ())}
        forced = {
            one for name in asked & usual.keys() for one in WORKERS.get(usual[name], [usual[name]])
        }
        settings.forcerun = frozenset([*map(self._host.name_of, forced), *(asked - usual.keys())])
        building = any(forced.intersection(WORKERS[target]) for target in _BUILD_TARGETS)
        return Forced(settings.forceall or "run_pack" in forced, settings.forceall or building)

    def take_wanted(self, plan: Plan) -> Wanted:
        """Also lets results/latest stand for this comparison, whose id nobody knows in advance."""
        names = {n: usual for n, usual in self._host.usual_names.items() if usual in _TARGETS}
        if NIGHTLY in map(names.get, self.own):
            raise InputError("nightly runs workflows of its own. Ask for it alone.")
        rules = [*names, *(rule.name for rule in self._host.other_rules)]
        own = [one if one in names else _in_this_comparison(one, plan, rules) for one in self.own]
        self._settings.targets = frozenset([*own, *self.others])
        self._host.resolve_latest(plan.view.root)
        folders = {os.path.relpath(Path(target).parent, plan.view.root) for target in own}
        only_single_results = not self.others and folders <= plan.results.keys()
        results = [r for r in plan.results if r in folders or not only_single_results]
        return Wanted(results, any(names.get(target) in _BUILD_TARGETS for target in own))


def _in_this_comparison(target: str, plan: Plan, rules: Iterable[str]) -> str:
    parts = Path(os.path.relpath(target)).parts
    if len(parts) < 3 or parts[0] != RESULTS.name:
        raise InputError(f"'{target}' is no target. {did_you_mean(target, rules)}")
    if parts[1] not in (plan.view.id, LATEST.name):
        raise InputError(
            f"{target} belongs to another comparison; these settings make {plan.view.root}. "
            f"Give the revisions and options that made it, or ask for a file under {LATEST}."
        )
    result = "/".join(parts[2:-1])
    if result and result not in plan.results:
        raise InputError(f"there is no result '{result}'. {did_you_mean(result, plan.results)}")
    return str(plan.view.root.joinpath(*parts[2:]))
