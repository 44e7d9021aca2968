"""One job's addition to a series: a survey of both sides, and then the loop."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from abreast import collect_seldom
from abreast.builds import stages
from abreast.files import give_up, is_locked, locked
from abreast.machines import hardware
from abreast.measuring.allowance import Allowance, LimitedStage
from abreast.measuring.journal import Job, Journal, Round
from abreast.measuring.loop import Loop
from abreast.measuring.progress import Progress
from abreast.measuring.series import Series
from abreast.measuring.stage import LiveStage
from abreast.measuring.survey import survey
from abreast.measuring.task import MeasureTask
from abreast.measuring.watch import GpuWatch

_GPU_LENGTHENING = 8  # An idle GPU takes longer to raise its clock than a cache takes to fill.


def is_busy(task: MeasureTask) -> bool:
    """Another process measures it, or changes one of its builds."""
    return is_locked(task.series / "lock") or any(map(stages.is_being_made, task.build_roots))


@contextmanager
def claim(task: MeasureTask) -> Iterator[bool]:
    """Keeps others from measuring it and from changing its builds. False if it is busy."""
    with ExitStack() as held:
        try:
            held.enter_context(locked(task.series / "lock", on_wait=give_up))
            for root in task.build_roots:
                held.enter_context(locked(stages.lock_of(root), shared=True, on_wait=give_up))
        except BlockingIOError:
            is_claimed = False
        else:
            is_claimed = True
        yield is_claimed


def measure(
    task: MeasureTask,
    variables: Mapping[str, str],
    allowance: Allowance,
    on_progress: Callable[[Progress], object],
) -> Series:
    """Continues a claimed series. Whatever goes wrong with the benchmark is recorded in it.

    `variables` are set for every launch, over all others.
    """
    collect_seldom()
    with tempfile.TemporaryDirectory(prefix="abreast-") as scratch:
        journal, gpu = Journal(task.series), task.subject.gpu
        job = _new_job(task, journal)
        allowance.begin_round()
        findings = survey(task, Path(scratch, "output"), variables)
        if findings.launches:  # A mere listing, or a failed build, tells nothing of a round.
            allowance.end_round()
        details = hardware.details(gpu.api if gpu else None, findings.environments.values())
        journal.append(replace(job, machine=replace(job.machine, details=details)))
        journal.append(findings.record)
        series = Series(task)
        for launches in findings.launches.values():
            series.record(Round(launches, warm_up=True))
        if not series.ledger.is_blocked:
            stage = LiveStage(findings.launchers, GpuWatch.of(gpu, findings.environments.values()))
            Loop(series, LimitedStage(stage, allowance), on_progress).run()
        return series


def _new_job(task: MeasureTask, journal: Journal) -> Job:
    gpu = task.subject.gpu
    case_seconds = task.harness.case_seconds * (_GPU_LENGTHENING if gpu else 1)
    # A series keeps its launch lengths, whatever a later release would choose.
    if isinstance(first := next(journal.records(), None), Job):
        case_seconds = first.case_seconds
    machine = hardware.describe(gpu.api if gpu else None)
    return Job(datetime.now(UTC).isoformat(), machine, case_seconds, task.selection)
