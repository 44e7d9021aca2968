"""Decides what must run. Snakemake cannot: it does not see the store."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from abreast.builds import stages
from abreast.exports.routine import left_by
from abreast.measuring.series import Series
from abreast.planning.plan import Plan, Work
from abreast.results.comparing import is_gathered
from abreast.results.layout import COMPARISON, SERIES
from abreast.results.parsing import Parsed, fingerprint
from abreast.scheduling import packs
from abreast.scheduling.estimates import Estimator
from abreast.scheduling.requests import Site


@dataclass
class Staleness:
    work: Work = field(default_factory=Work)
    outputs: list[Path] = field(default_factory=list)
    """Files that may exist, but no longer tell the truth."""


def examine(
    plan: Plan, results: Iterable[str], site: Site | None, *, wants_builds: bool
) -> Staleness:
    """`wants_builds`: the builds are a goal of their own, even if nothing is left to measure."""
    stale, view, heading = Staleness(), plan.view, plan.heading
    needed_builds: set[Path] = set()
    estimator, estimates = Estimator(plan.store, site), stale.work.estimates
    for result in results:
        task = plan.results[result]
        parsed = _parsed(view.root / result / SERIES)
        is_current = parsed and parsed.is_final and parsed.fingerprint == fingerprint(task, heading)
        if not is_current:
            stale.outputs.append(view.root / result / SERIES)
        if not all(path.exists() for path in left_by(task, heading, result).values()):
            stale.outputs.append(view.root / result / COMPARISON)
        if task.subject.unavailable:
            continue
        if not is_current and (series := Series(task)).needs_measuring:
            estimates[result] = estimator.of(series)
        if result in estimates or wants_builds:
            needed_builds.update(task.build_roots)
    stale.work.packs.update(packs.make(plan.results, estimates, site, plan.gpu_budget))
    stale.outputs += [view.receipt("run", pack) for pack in stale.work.packs]
    for name, build in plan.builds.items():
        if build.root in needed_builds and (remaining := stages.remaining(build)):
            stale.work.stages[name] = remaining
            stale.outputs += [view.receipt(stage, name) for stage in remaining]
    if not is_gathered(heading, plan.results):
        stale.outputs.append(view.root / COMPARISON)
    return stale


def _parsed(path: Path) -> Parsed | None:
    try:
        return Parsed.read(path)
    except (FileNotFoundError, ValidationError):
        return None
