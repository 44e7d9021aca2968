"""Decides what must run. Snakemake cannot: it does not see the store."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from abreast.builds import stages
from abreast.exports.routine import left_by
from abreast.files import digest
from abreast.measuring.series import Series
from abreast.planning.plan import Plan, Work, job_name
from abreast.results.comparing import is_gathered
from abreast.results.layout import COMPARISON, SERIES
from abreast.results.parsing import Parsed, fingerprint


@dataclass
class Staleness:
    work: Work = field(default_factory=Work)
    outputs: list[Path] = field(default_factory=list)
    """Files that may exist, but no longer tell the truth."""


def examine(plan: Plan, results: Iterable[str], *, wants_builds: bool) -> Staleness:
    """`wants_builds`: the builds are a goal of their own, even if nothing is left to measure."""
    stale, view, heading = Staleness(), plan.view, plan.heading
    needed_builds: set[Path] = set()
    for result in results:
        task = plan.results[result]
        parsed = _parsed(view.root / result / SERIES)
        is_current = parsed and parsed.is_final and parsed.fingerprint == fingerprint(task, heading)
        if not is_current:
            stale.outputs.append(view.root / result / SERIES)
        if not all(path.exists() for path in left_by(task, heading, result).values()):
            stale.outputs.append(view.root / result / COMPARISON)
        needs_run = not is_current and Series(task).needs_measuring
        if needs_run:
            pack = job_name(task.subject.name, digest(result))
            stale.work.packs[pack] = [result]
            stale.outputs.append(view.receipt("run", pack))
        if needs_run or wants_builds:
            needed_builds.update(task.build_roots)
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
