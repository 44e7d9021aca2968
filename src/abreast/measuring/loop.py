"""Measures one result: launches in random order, until decided or out of budget."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from abreast.measuring.batches import Batch, Batcher
from abreast.measuring.journal import Exhausted, Launch, Round
from abreast.measuring.launcher import Order
from abreast.measuring.pacing import Pacer
from abreast.measuring.progress import Progress, forecast
from abreast.measuring.series import Series
from abreast.measuring.stage import Stage
from abreast.measuring.watch import Norms
from abreast.verdicts.table import SIDES, Pace

MOST_TIMEOUTS = 3
"""After this many in one job, a failed launch is no longer searched for its culprit."""
_SHARE_FOR_FORECASTS = 0.01


class Loop:
    def __init__(
        self,
        series: Series,
        stage: Stage,
        on_progress: Callable[[Progress], object] | None = None,
        chance: random.Random | None = None,
    ) -> None:
        self._series, self._stage = series, stage
        self._can_select = series.task.harness.can_select
        self._on_progress = on_progress
        self._next_report = 0.0
        self._timeouts = 0
        self._norms = Norms()
        self._random = chance or random.SystemRandom()
        long_seconds = series.jobs[-1].case_seconds if stage.takes_length else 0
        self._batcher = Batcher(series, Pacer(series.costs, long_seconds))

    def run(self) -> None:
        series = self._series
        if self._can_select:  # Otherwise the survey was the warm-up.
            for batch in self._batcher.warm_ups([*series.unproven_cases, *series.open_tracks]):
                sides = self._random.sample(self._stage.sides, len(self._stage.sides))
                self._round(batch.cases, sides, batch.pace, warm_up=True)
        for batch in self._batcher.until_settled():
            self._measure(batch)
        if series.open_tracks:
            series.record(Exhausted(series.task.budget))

    def _measure(self, batch: Batch) -> None:
        """A block is stored two launches at a time, and what is left of it is shuffled anew."""
        series = self._series
        order = self._random.sample(SIDES, sum(batch.launches), counts=batch.launches)
        turn_ends = series.spent + batch.fair_seconds
        for start in range(0, len(order), 2):
            went_well = self._round(batch.cases, order[start : start + 2], batch.pace)
            has_had_turn = series.spent >= turn_ends and len({*order[: start + 2]}) == len(SIDES)
            if not went_well or has_had_turn or series.spent >= series.task.budget:
                return

    def _round(
        self, cases: list[str], sides: Sequence[str], pace: Pace, *, warm_up: bool = False
    ) -> bool:
        """Launches these sides in turn, and tells whether all went well."""
        self._report_progress()
        is_counted = len(cases) == 1 and not warm_up
        count = self._series.costs.iterations(cases[0], pace.case_seconds) if is_counted else None
        orders = [order for side in sides if (order := self._order(side, cases, pace, count))]
        # A warm-up gets all cores, and so shows which cases want them.
        one_core = not warm_up and self._series.threaded.isdisjoint(cases)
        launches = self._stage.play(orders, one_core=one_core)
        while causes := self._norms.disturbances(cases, launches):
            if warm_up or any(launch.failure for launch in launches):
                break
            self._series.record(Round(launches, False, *pace, causes))
            if self._series.spent >= self._series.task.budget:
                return False
            launches = self._stage.play(orders, one_core=one_core)
        failed = [launch for launch in launches if launch.failure]
        self._timeouts += any(launch.timed_out for launch in failed)
        if failed and self._can_select and len(cases) > 1:
            blamed = self._search_for_culprits(cases, sides, pace, failed, warm_up)
            launches = [_blaming(launch, blamed) for launch in launches]
            warm_up = True  # The launches of the search are the evidence.
        self._series.record(Round(launches, warm_up, *pace))
        return not failed

    def _search_for_culprits(
        self,
        cases: list[str],
        sides: Sequence[str],
        pace: Pace,
        failed: list[Launch],
        warm_up: bool,
    ) -> list[str]:
        """Launches the cases one by one; returns those that the joint failure counts against."""
        found = False
        for index, case in enumerate(cases):
            if self._timeouts >= MOST_TIMEOUTS:
                return cases[index:]
            found |= not self._round([case], sides, pace, warm_up=warm_up)
        if not found and all(launch.timed_out for launch in failed):
            self._batcher.most_cases = 1  # Together they were merely too slow.
            return []
        return [] if found else cases

    def _order(self, side: str, cases: list[str], pace: Pace, count: int | None) -> Order | None:
        own_names = self._series.own_names[side]
        present = {case: own_names[case] for case in cases if case in own_names}
        program = self._series.program_of[cases[0]]
        if not self._can_select:
            return Order(side, None, pace, program)
        return Order(side, present, pace, program, count) if present else None

    def _report_progress(self) -> None:
        if self._on_progress and (started := time.monotonic()) >= self._next_report:
            self._on_progress(forecast(self._series))
            self._next_report = started + max(
                1, (time.monotonic() - started) / _SHARE_FOR_FORECASTS
            )


def _blaming(launch: Launch, blamed: list[str]) -> Launch:
    if not launch.failure:
        return launch
    return replace(launch, cases=[case for case in launch.cases or [] if case in blamed])
