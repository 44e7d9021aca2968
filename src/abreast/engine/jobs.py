"""The jobs that build and measure. Each says what it is doing, and leaves a receipt."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from abreast.builds import stages
from abreast.builds.cleaning import using
from abreast.builds.stages import Stage
from abreast.engine.lanes import Lane, job_deadline
from abreast.engine.speaker import Speaker
from abreast.errors import ExitStatus, InputError, full_disk
from abreast.files import is_locked, write_text
from abreast.machines import processes, workers
from abreast.planning.plan import PLAN_VARIABLE, Plan, stage_name
from abreast.scheduling.board import SupersededError

_SECONDS_BETWEEN_LOOKS = 0.2
_DOING = {"checkout": "Checking out", "configure": "Configuring", "build": "Building"}


def stage_job(name: str, stage: Stage, threads: int) -> None:
    with _explaining():
        _run([partial(run_stage, _join_run(), name, stage, threads)])


def pack_job(name: str) -> None:
    with _explaining():
        plan = _join_run()
        deadline, pack = job_deadline(plan), plan.work.packs[name]
        tasks = (plan.results[result] for result in plan.work.order_for(name))
        # The job may outlive the process that planned it.
        with using(plan.store, (root for task in tasks for root in task.build_roots)):
            _run([Lane(plan, name, number, deadline).run for number in range(pack.lanes)])
        write_text(plan.view.receipt("run", name), "")


def run_stage(plan: Plan, name: str, stage: Stage, threads: int = 1) -> None:
    task, speaker = plan.builds[name], Speaker(plan, stage_name(stage, name))
    doing = f"{_DOING[stage]} {task.label}"

    def wait() -> None:
        speaker.say(f"Waiting for another comparison to build {task.label}")
        while stages.is_being_made(task.root):
            processes.pause(_SECONDS_BETWEEN_LOOKS)
        speaker.say(doing)

    with speaker, using(plan.store, task.needs.values()), speaker.turn("build", doing):
        stages.advance(task, stage, jobs=threads, on_wait=wait)
        plan.board.end(stage_name(stage, name))
    write_text(plan.view.receipt(stage, name), "")


def _join_run() -> Plan:
    """Returns its plan."""
    processes.end_with_parent()
    plan = Plan.load(Path(os.environ[PLAN_VARIABLE]))
    # The parent may have died while this process started.
    if not plan.on_cluster and not is_locked(plan.view.lock):
        raise SupersededError
    plan.board.tell_of_job("started")
    return plan


def _run(works: Sequence[Callable[[], object]]) -> None:
    if not workers.run_all([_explaining()(work) for work in works]):
        sys.exit(ExitStatus.FAILED)


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except (SupersededError, KeyboardInterrupt):
        sys.exit(ExitStatus.FAILED)
    except InputError as error:
        sys.exit(str(error))
    except OSError as error:
        if message := full_disk(error):
            sys.exit(message)
        raise
