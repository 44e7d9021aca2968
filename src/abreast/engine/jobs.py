"""The jobs that build and measure. Each says what it is doing, and leaves a receipt."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path

from abreast.builds import stages
from abreast.builds.cleaning import using
from abreast.builds.stages import Stage
from abreast.files import locked, write_text
from abreast.machines import processes
from abreast.measuring.job import measure
from abreast.measuring.progress import Progress
from abreast.planning.plan import PLAN_VARIABLE, Plan
from abreast.reports.formatting import duration

Say = Callable[[str], None]
_DOING = {"checkout": "Checking out", "configure": "Configuring", "build": "Building"}


def start_job() -> Plan:
    """For a job that has a process to itself."""
    processes.become_job()
    return Plan.load(Path(os.environ[PLAN_VARIABLE]))


def run_stage(plan: Plan, name: str, stage: Stage, threads: int = 1) -> None:
    task = plan.builds[name]
    needs = using(plan.store, task.needs.values())
    with _job(plan, stage, name) as say, needs, _turn(plan, say, measures=False):
        say(f"{_DOING[stage]} {task.label}")
        waiting = partial(say, f"Waiting for another comparison to build {task.label}")
        stages.advance(task, stage, jobs=threads, on_wait=waiting)


def run_pack(plan: Plan, name: str) -> None:
    roots = (root for result in plan.work.packs[name] for root in plan.results[result].build_roots)
    # The job may outlive the process that planned it.
    with _job(plan, "run", name) as say, using(plan.store, roots), _turn(plan, say, measures=True):
        for result in plan.work.packs[name]:
            task = plan.results[result]
            say(f"Measuring {task.subject.name}: warming up")
            measure(task, partial(_say_progress, say, task.subject.name))


@contextmanager
def _job(plan: Plan, stage: str, name: str) -> Iterator[Say]:
    status = plan.view.statuses / f"{stage}-{name}"
    try:
        yield partial(write_text, status)
    finally:
        status.unlink(missing_ok=True)
    write_text(plan.view.receipt(stage, name), "")


def _turn(plan: Plan, say: Say, *, measures: bool) -> AbstractContextManager[None]:
    """Keeps comparisons on one machine out of each other's way. On a cluster, Slurm does."""
    if plan.on_cluster:
        return nullcontext()
    waiting = partial(say, "Waiting for another comparison on this machine")
    return locked(plan.store.machine_lock, shared=not measures, on_wait=waiting)


def _say_progress(say: Say, name: str, progress: Progress) -> None:
    most = duration(progress.budget_left)
    limit = f"at most {most} left"
    if progress.seconds_left is not None and progress.seconds_left < progress.budget_left:
        limit = f"about {duration(max(1, progress.seconds_left))} left (at most {most})"
    say(f"Measuring {name}: {progress.settled} of {progress.cases} decided, {limit}")
