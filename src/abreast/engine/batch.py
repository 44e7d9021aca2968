"""A whole comparison as a batch job of its own, which outlives the login."""

import atexit
import math
import os
import shlex
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from abreast.errors import InputError
from abreast.files import is_locked, write_text
from abreast.planning.plan import Plan
from abreast.results.layout import BATCH_LOG, View
from abreast.scheduling import slurm
from abreast.scheduling.board import Board, SupersededError
from abreast.scheduling.requests import Site
from abreast.scheduling.slurm import SlurmError

_PLAN_VARIABLE = "ABREAST_SUBMITTED_PLAN"
_MOST_MINUTES = 7 * 24 * 60
_MOST_RESTARTS = 7
_SECONDS_TO_STOP = 120


def refuse_second(view: View) -> None:
    board = Board.of(view)
    if is_locked(view.lock) or (board and state_of(board)):
        raise InputError(f"{view.root} is already under way. See 'abreast status'.")


def submit(plan: Plan, site: Site, profiles: Sequence[str]) -> str:
    """The job is handed the plan, so it reads no branch and no config. Returns its id."""
    _refuse_own_way(plan, site)
    with plan.view.explaining():
        plan.board.open()
        plan.view.make_latest()
        write_text(log := plan.view.root / BATCH_LOG, "")
    argv = [sys.executable, "-m", "abreast", "compare", *(f"--profile={p}" for p in profiles)]
    script = f"{_PLAN_VARIABLE}={shlex.quote(str(plan.save()))} exec {shlex.join(argv)}"
    options = site.options(site.for_bookkeeping(), _MOST_MINUTES)
    try:
        job = slurm.submit([*options, "--requeue"], script, _name(plan.board), log)
    except SlurmError as error:
        raise InputError(f"Slurm refused the job. Correct the 'slurm' settings.\n{error}") from None
    plan.board.post(batch_job=job)
    return job


def _refuse_own_way(plan: Plan, site: Site) -> None:
    nodes = slurm.nodes(site.for_bookkeeping().partition)
    for task in plan.results.values() if sum(node.count for node in nodes) == 1 else ():
        request = site.for_measuring(task.subject)
        needs_all = request.is_exclusive or request.cpus * request.tasks >= nodes[0].cpus
        if needs_all and request.place == nodes[0].partition:
            raise InputError(
                f"{task.subject.name} needs all of the only node of {request.place}, where the "
                "submitted job would hold a CPU. Leave out --submit, or lower 'slurm.cpus'."
            )


def state_of(board: Board) -> tuple[str, str] | None:
    """Of the run's batch job, with the reason, unless it has none or that has ended."""
    if job := board.facts.get("batch_job"):
        try:
            found = slurm.states(_name(board)).get(job)
        except SlurmError as error:
            raise InputError(f"Slurm does not answer: {error}\nTry again later.") from None
        return None if not found or slurm.has_ended(found[0]) else found
    return None


def resume() -> Plan | None:
    """The plan, if this process is such a job."""
    if not (path := os.environ.pop(_PLAN_VARIABLE, None)):
        return None
    plan, job = Plan.load(Path(path)), os.environ["SLURM_JOB_ID"]
    left = slurm.seconds_left(job)
    if left < math.inf and int(os.environ.get("SLURM_RESTART_COUNT", 0)) < _MOST_RESTARTS:
        timer = threading.Timer(left - min(_SECONDS_TO_STOP, left / 4), _start_again, [job])
        timer.daemon = True
        timer.start()
    atexit.register(_forget, plan, Path(path))
    return plan


def _start_again(job: str) -> None:
    print("This job nears its time limit, and continues in another.", file=sys.stderr)
    with suppress(SlurmError):
        slurm.requeue(job)


def _forget(plan: Plan, path: Path) -> None:
    with suppress(SupersededError):
        if "answer" in plan.board.read().facts:
            path.unlink(missing_ok=True)


def _name(board: Board) -> str:
    return f"abreast-compare-{board.folder.name}"
