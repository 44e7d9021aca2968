"""Runs Abreast's own loop, batching and verdicts, with a tape in place of the program."""

import random
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import suite
from tape import PACES, Take, Tape

from abreast.config.benchmarks import Benchmark
from abreast.harnesses.content import Content
from abreast.harnesses.google_benchmark import GoogleBenchmark
from abreast.harnesses.harness import Harness
from abreast.machines.hardware import Machine
from abreast.machines.platform import ResolvedPlatform
from abreast.measuring.journal import Job, Journal, Launch, Record, SideSurvey, Survey
from abreast.measuring.launcher import Order
from abreast.measuring.loop import Loop
from abreast.measuring.series import Series
from abreast.measuring.task import MeasureTask, Subject
from abreast.settings.platforms import Platform
from abreast.verdicts.evidence import DEFAULT_RESOLUTION, DEFAULT_THRESHOLD, REPORT_ALPHA, Rule
from abreast.verdicts.judgement import Judgement, judge
from abreast.verdicts.table import CANDIDATE, CPU_TIME, SIDES, TIME, Reading, Row

_BUDGET = 600
_LISTINGS = 4


@dataclass(frozen=True)
class Scenario:
    kinds: Sequence[str] = suite.MIXED
    change: float = 0
    """Planted in one case, which goes round from trial to trial."""
    share: float = 1
    """Of the candidate's launches that have the change."""
    shows_from: float = 0
    """The launch length below which the change does not show, like a rare stall."""
    startup: float = 0
    """Added to each launch."""
    copies: int = 1
    """Of each kind in a result. Each copy plays from its own place on the tape."""
    results: int = 1


@dataclass(frozen=True)
class Outcome:
    seconds: float
    false_alarms: int
    untouched: int
    """The cases with nothing planted."""
    unchanged: int
    """Those of them that were called so."""
    planted: Judgement
    decided_after: float
    """The seconds until the planted case was last launched."""
    its_launches: int
    """Of the planted case, on the candidate's side, with the warm-up."""


def trial(tape: Tape, scenario: Scenario, number: int) -> Outcome:
    chance = random.Random(f"{scenario} {number}")
    cases = [f"{kind}/{copy}" for copy in range(scenario.copies) for kind in scenario.kinds]
    # The noisiest kind takes most of a trial's time, so only every fourth copy has it.
    cases = [case for case in cases if not case.startswith("memory/") or _copy(case) % 4 == 0]
    planted = cases[number % len(cases)]
    seconds, verdicts = 0.0, []
    for result in range(scenario.results):
        is_planted = result == scenario.results - 1
        stage = _TapeStage(tape, scenario, planted if is_planted else None, chance)
        series = Series(_task(scenario), stage.watch, _Unwritten(cases, stage.startup))
        Loop(series, stage, chance=chance).run()
        seconds += stage.clock
        tracks = {name: case.tracks[TIME] for name, case in series.ledger.cases.items()}
        verdicts += [
            None if track.is_open or not track.evidence else track.evidence.changed
            for name, track in tracks.items()
            if not (is_planted and scenario.change and name == planted)
        ]
    return Outcome(
        seconds,
        verdicts.count(True),
        len(verdicts),
        verdicts.count(False),
        judge(tracks[planted]),
        stage.last_planted,
        stage.planted_launches,
    )


class _TapeStage:
    def __init__(
        self, tape: Tape, scenario: Scenario, planted: str | None, chance: random.Random
    ) -> None:
        self.sides, self.takes_length = list(SIDES), True
        self.startup = scenario.startup + min(take.startup for take, _ in tape["short"])
        self.clock = _LISTINGS * self.startup
        self.last_planted, self.planted_launches = 0.0, 0
        self._tape, self._scenario, self._planted, self._chance = tape, scenario, planted, chance
        self._starts = [chance.randrange(10**6) for _ in range(scenario.copies)]
        self._played = {way: [0] * scenario.copies for way in PACES}

    def watch(self, row: Row) -> None:
        if row.reading.case == self._planted and row.reading.metric == TIME:
            self.last_planted = self.clock
            self.planted_launches += row.side == CANDIDATE

    def play(self, orders: Sequence[Order], *, one_core: bool) -> list[Launch]:
        """The first launch gets the first half of a recorded pair, whichever side it is."""
        pace, cases = orders[0].pace, orders[0].cases or {}
        long = PACES["long"].case_seconds
        way = (
            "long"
            if pace.case_seconds >= long
            else "repeated"
            if pace.repetitions > PACES["short"].repetitions
            else "short"
        )
        # A length that the tape lacks is made of several shorter launches.
        stretch = round(pace.case_seconds / PACES[way].case_seconds)
        count = stretch * (pace.repetitions if way == "long" else 1)
        pairs = {copy: self._next(way, copy, count) for copy in {_copy(case) for case in cases}}
        launches = []
        for half, order in enumerate(orders):
            seconds, values = (
                self._scenario.startup + next(iter(pairs.values()))[0][half].startup,
                {},
            )
            for case in cases:
                takes = [pair[half] for pair in pairs[_copy(case)]]
                kind, factor = case.partition("/")[0], self._factor(case, order)
                series = [[t.values[kind] for t in takes], [t.cpu_times[kind] for t in takes]]
                times = [_repeated(one, pace.repetitions, stretch) for one in series]
                values[case] = " ".join([f"{t * factor:.6e}" for one in times for t in one])
                seconds += sum([sum(take.costs[kind][: pace.repetitions]) for take in takes])
            self.clock += seconds
            launches.append(Launch(order.side, list(cases), 0, seconds, values))
        return launches

    def _next(self, way: str, copy: int, count: int) -> list[tuple[Take, Take]]:
        reel, start = self._tape[way], self._starts[copy] + self._played[way][copy]
        self._played[way][copy] += count
        return [reel[(start + step) % len(reel)] for step in range(count)]

    def _factor(self, case: str, order: Order) -> float:
        is_planted = case == self._planted and order.side == CANDIDATE
        is_planted &= order.pace.case_seconds >= self._scenario.shows_from
        is_hit = is_planted and self._chance.random() < self._scenario.share
        return 1 + self._scenario.change * is_hit


def _copy(case: str) -> int:
    return int(case.partition("/")[2])


def _repeated(takes: list[list[float]], repetitions: int, stretch: int) -> list[float]:
    """The time of each repetition."""
    if stretch == 1 == len(takes):
        return takes[0][:repetitions]
    times = [time for take in takes for time in take[:repetitions]]
    return [statistics.fmean(times[at : at + stretch]) for at in range(0, len(times), stretch)]


class _TapeHarness(GoogleBenchmark):
    def readings(self, content: Content) -> Iterator[Reading]:
        for case, text in content.files.items():
            times = text.split()
            for index, time in enumerate(times):
                metric = TIME if 2 * index < len(times) else CPU_TIME
                yield Reading(case, metric, "s", float(time), "lower")


class _TapeTask(MeasureTask):
    @cached_property
    def harness(self) -> Harness:
        return _TapeHarness()


class _Unwritten(Journal):
    def __init__(self, cases: list[str], startup: float) -> None:
        job = Job("", Machine("", "", 1), _TapeHarness.case_seconds, [None, None])
        survey = Survey(dict.fromkeys(SIDES, SideSurvey(cases, startup_seconds=startup)))
        self._outline: list[Record] = [job, survey]

    def append(self, record: Record) -> None:
        pass

    def records(self, *, with_rounds: bool = True) -> Iterator[Record]:
        return iter(self._outline)


def _task(scenario: Scenario) -> MeasureTask:
    platform = ResolvedPlatform("cpu", "cpu", {}, Platform())
    subject = Subject(platform, "suite", Benchmark(harness=GoogleBenchmark.name), "default", {}, [])
    rule = Rule(DEFAULT_THRESHOLD, DEFAULT_RESOLUTION, REPORT_ALPHA / scenario.results)
    return _TapeTask(subject, {}, dict.fromkeys(SIDES), Path(), {TIME: rule}, _BUDGET, 60, None)
