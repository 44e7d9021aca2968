"""Measures one result: pairs of launches in random order, until decided or out of budget."""

import random
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from abreast.files import locked
from abreast.machines import hardware
from abreast.measuring.batches import Batcher
from abreast.measuring.journal import Exhausted, Job, Journal, Launch, Round
from abreast.measuring.launcher import Launcher
from abreast.measuring.placement import Placement, own_binaries
from abreast.measuring.progress import Progress, forecast
from abreast.measuring.series import Series
from abreast.measuring.survey import survey
from abreast.measuring.task import MeasureTask

MOST_TIMEOUTS = 3
"""After this many in one job, a failed launch is no longer searched for its culprit."""


def measure(task: MeasureTask, on_progress: Callable[[Progress], object] = lambda _: None) -> None:
    """Continues the task's series. Whatever goes wrong with the benchmark is recorded in it."""
    with locked(task.series / "lock"), tempfile.TemporaryDirectory(prefix="abreast-") as scratch:
        # Another comparison may have done the work while this one waited.
        if not Series(task).needs_measuring:
            return
        journal = Journal(task.series)
        job = _new_job(task, journal)
        journal.append(job)
        findings = survey(task, job, Path(scratch, "output"))
        journal.append(findings.record)
        series = Series(task)
        if findings.launches:
            series.record(Round(findings.launches, warm_up=True))
        if not series.ledger.is_blocked:
            _Loop(series, findings.launchers, on_progress).run()


def _new_job(task: MeasureTask, journal: Journal) -> Job:
    first = next(journal.records(), None)
    # A series keeps its launch length, whatever a later release would choose.
    case_seconds = first.case_seconds if isinstance(first, Job) else task.harness.case_seconds
    gpu = task.subject.platform.settings.gpu
    machine = hardware.describe(gpu.api if gpu else None)
    return Job(datetime.now(UTC).isoformat(), machine, case_seconds, task.selection)


class _Loop:
    def __init__(
        self,
        series: Series,
        launchers: dict[str, Launcher],
        on_progress: Callable[[Progress], object],
    ) -> None:
        self._series, self._launchers = series, launchers
        self._can_select = series.task.harness.can_select
        self._on_progress = on_progress
        self._next_report = 0.0
        self._timeouts = 0
        self._random = random.SystemRandom()
        builds = series.task.builds
        self._placement = Placement(
            {side: own_binaries(one.command, builds[side].root) for side, one in launchers.items()}
        )
        self._batcher = Batcher(series, max(one.startup_seconds for one in launchers.values()))

    def run(self) -> None:
        series = self._series
        if self._can_select:  # Otherwise the survey was the warm-up.
            for batch in self._batcher.covering([*series.unproven_cases, *series.open_cases]):
                self._round(batch, warm_up=True)
        while batch := self._batcher.next_batch():
            self._round(batch, warm_up=False)
        if series.open_cases:
            series.record(Exhausted(series.task.budget))

    def _round(self, cases: list[str], *, warm_up: bool) -> bool:
        """Launches both sides, and tells whether both went well."""
        self._report_progress()
        sides = self._random.sample(list(self._launchers), len(self._launchers))
        self._placement.renew(sides)
        launches = [launch for side in sides if (launch := self._launch(side, cases))]
        failed = [launch for launch in launches if launch.failure]
        self._timeouts += any(launch.timed_out for launch in failed)
        if failed and self._can_select and len(cases) > 1:
            blamed = self._search_for_culprits(cases, failed, warm_up)
            launches = [_blaming(launch, blamed) for launch in launches]
        self._series.record(Round(launches, warm_up))
        return not failed

    def _search_for_culprits(
        self, cases: list[str], failed: list[Launch], warm_up: bool
    ) -> list[str]:
        """Launches the cases one by one; returns those that the joint failure counts against."""
        found = False
        for index, case in enumerate(cases):
            if self._timeouts >= MOST_TIMEOUTS:
                return cases[index:]
            found |= not self._round([case], warm_up=warm_up)
        if not found and all(launch.timed_out for launch in failed):
            self._batcher.most_cases = 1  # Together they were merely too slow.
            return []
        return [] if found else cases

    def _launch(self, side: str, cases: list[str]) -> Launch | None:
        if not self._can_select:
            return self._launchers[side].launch(None, None)
        own_names = self._series.own_names[side]
        present = [case for case in cases if case in own_names]
        return (
            self._launchers[side].launch([own_names[c] for c in present], present)
            if present
            else None
        )

    def _report_progress(self) -> None:
        if time.monotonic() >= self._next_report:
            self._on_progress(forecast(self._series))
            self._next_report = time.monotonic() + 1


def _blaming(launch: Launch, blamed: list[str]) -> Launch:
    if not launch.failure:
        return launch
    return replace(launch, cases=[case for case in launch.cases or [] if case in blamed])
