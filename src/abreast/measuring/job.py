"""One job's addition to a series: a survey of both sides, and then the loop."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from abreast.files import locked
from abreast.machines import hardware
from abreast.measuring.journal import Job, Journal, Round
from abreast.measuring.loop import Loop
from abreast.measuring.progress import Progress
from abreast.measuring.series import Series
from abreast.measuring.stage import LiveStage
from abreast.measuring.survey import survey
from abreast.measuring.task import MeasureTask
from abreast.measuring.watch import GpuWatch

_GPU_LENGTHENING = 8  # An idle GPU takes longer to raise its clock than a cache takes to fill.


def measure(task: MeasureTask, on_progress: Callable[[Progress], object] = lambda _: None) -> None:
    """Continues the task's series. Whatever goes wrong with the benchmark is recorded in it."""
    with locked(task.series / "lock"), tempfile.TemporaryDirectory(prefix="abreast-") as scratch:
        # Another comparison may have done the work while this one waited.
        if not Series(task).needs_measuring:
            return
        journal = Journal(task.series)
        job = _new_job(task, journal)
        findings = survey(task, job.machine, Path(scratch, "output"))
        gpu = task.subject.platform.settings.gpu
        details = hardware.details(gpu.api if gpu else None, findings.environments.values())
        journal.append(replace(job, machine=replace(job.machine, details=details)))
        journal.append(findings.record)
        series = Series(task)
        for launches in findings.launches.values():
            series.record(Round(launches, warm_up=True))
        if not series.ledger.is_blocked:
            stage = LiveStage(findings.launchers, GpuWatch.of(gpu, findings.environments.values()))
            Loop(series, stage, on_progress).run()


def _new_job(task: MeasureTask, journal: Journal) -> Job:
    gpu = task.subject.platform.settings.gpu
    case_seconds = task.harness.case_seconds * (_GPU_LENGTHENING if gpu else 1)
    # A series keeps its launch lengths, whatever a later release would choose.
    if isinstance(first := next(journal.records(), None), Job):
        case_seconds = first.case_seconds
    machine = hardware.describe(gpu.api if gpu else None)
    return Job(datetime.now(UTC).isoformat(), machine, case_seconds, task.selection)
