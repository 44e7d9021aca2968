"""abreast plan, and abreast compare --submit."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.console import Console
from rich.table import Table
from rich.text import Text

from abreast.engine import batch
from abreast.engine.session import Session
from abreast.errors import ExitStatus, InputError
from abreast.planning import staleness
from abreast.planning.plan import Plan
from abreast.planning.planner import start_generations
from abreast.reports.formatting import count, duration, few, printable
from abreast.reports.summary import heading_facts
from abreast.results.layout import BATCH_LOG
from abreast.scheduling.packs import Pack
from abreast.scheduling.requests import Request, Site, build_minutes

_MOST_BUILD_ROWS = 40


def submit(profiles: Sequence[str], session: Session) -> ExitStatus:
    if not (site := session.site):
        raise InputError("--submit needs a cluster. Add --profile slurm.")
    plan, mode = session.make_plan(is_dry_run=False)
    batch.refuse_second(plan.view)
    job = batch.submit(plan, site, profiles)
    start_generations(plan, plan.results, mode)
    print(f"Submitted as Slurm job {job}; you may log out.")
    print(f"'abreast status' shows how far it is, and {plan.view.root / BATCH_LOG} its output.")
    return ExitStatus.COMPARED


def show(session: Session) -> ExitStatus:
    plan, _ = session.make_plan(is_dry_run=True)
    work = staleness.examine(plan, plan.results, session.site, wants_builds=False).work
    plan = replace(plan, work=work)
    for name, value in heading_facts(plan.heading).items():
        print(f"{name:<10} {value}")
    needed = {root for result in work.estimates for root in plan.results[result].build_roots}
    builds = [name for name, task in plan.builds.items() if task.recipe and task.root in needed]
    to_build = [name for name in builds if name in work.stages]
    print(f"{'results':<10} {_tally(len(plan.results), len(work.estimates), 'measure')}")
    if builds:
        print(f"{'builds':<10} {_tally(len(builds), len(to_build), 'make')}")
    if not work.packs:
        print("\nNothing needs a job.")
        return ExitStatus.COMPARED
    print()
    _print_jobs(plan, session.site, to_build)
    print("", *_outlook(plan), sep="\n")
    return ExitStatus.COMPARED


def _tally(total: int, due: int, verb: str) -> str:
    return f"{due:,} to {verb}, {total - due:,} stored"


def _print_jobs(plan: Plan, site: Site | None, builds: list[str]) -> None:
    rows = []
    for task in (plan.builds[name] for name in builds[:_MOST_BUILD_ROWS]):
        request = site.for_building(task.platform) if site else None
        rows.append([f"build {task.label}", "", *_asks(request, build_minutes(task))])
    if more := len(builds[_MOST_BUILD_ROWS:]):
        rows.append([f"and {count(more, 'more build')}"])
    for pack in plan.work.packs.values():
        seconds = sum(plan.work.estimates[result].seconds for result in pack.results) / pack.lanes
        rows.append([_what(plan, pack), duration(seconds), *_asks(pack.request, pack.minutes)])
    titles = ["job", "expected", *(["partition", "asks for", "time limit"] if site else [])]
    table = Table(*titles, box=None, pad_edge=False, header_style="dim")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    console.width = console.width if console.is_terminal else 1000
    console.print(table)


def _what(plan: Plan, pack: Pack) -> str:
    platforms = dict.fromkeys(plan.results[r].subject.platform.name for r in pack.results)
    lanes = f", {pack.lanes} at a time" if pack.lanes > 1 else ""
    return f"measure {count(len(pack.results), 'result')} ({few(list(platforms), 3)}){lanes}"


def _asks(request: Request | None, minutes: int) -> list[str]:
    if request is None:
        return []
    return [request.place, request.summary, f"{min(minutes, request.most_minutes):,} min"]


def _outlook(plan: Plan) -> Iterator[str]:
    estimates = plan.work.estimates.values()
    if costs := sorted(one.gpu_seconds for one in estimates if one.gpus):
        budget = plan.gpu_budget or float("inf")
        most = min(budget, sum(one.most * one.gpus for one in estimates))
        expected = min(budget, sum(costs))
        yield f"GPU time: about {expected / 60:,.1f} min, at most {most / 60:,.1f} min."
        if left := sum(spent > budget for spent in itertools.accumulate(costs)):
            yield f"The GPU budget will leave about {count(left, 'result')} undecided."
    if guesses := sum(one.is_guess for one in estimates):
        yield f"Never measured before, and so guessed: {guesses:,} of {len(estimates):,}."
