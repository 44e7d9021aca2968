"""What a journal amounts to for one task: rows, verdicts so far, and what is left to measure."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from abreast.harnesses.content import Content, OutputError
from abreast.harnesses.format import failed
from abreast.harnesses.units import usual_direction
from abreast.machines.hardware import Machine
from abreast.measuring.costs import Costs
from abreast.measuring.journal import (
    Exhausted,
    Job,
    Journal,
    Launch,
    Record,
    Round,
    SideSurvey,
    Survey,
)
from abreast.measuring.task import MeasureTask
from abreast.verdicts.ledger import Ledger
from abreast.verdicts.names import in_program
from abreast.verdicts.table import (
    EVERY_CASE,
    HEADLINES,
    PEAK_MEMORY,
    SIDES,
    Failure,
    Pace,
    Reading,
    Row,
)
from abreast.verdicts.track import Track


class Series:
    def __init__(
        self,
        task: MeasureTask,
        on_row: Callable[[Row], object] = lambda _: None,
        journal: Journal | None = None,
        on_launch: Callable[[Launch], object] = lambda _: None,
    ) -> None:
        self.task = task
        self._on_row, self._on_launch = on_row, on_launch
        self.journal = journal or Journal(task.series)
        self.own_names: dict[str, dict[str, str]] = {side: {} for side in SIDES}
        """By side: its own name for each case."""
        self.program_of: dict[str, str] = {}
        self.jobs: list[Job] = []
        self.survey: Survey | None = None
        self.launches = 0
        self.seconds = 0.0
        self.spent = 0.0
        """The seconds that count against the budget: good launches made for this selection."""
        self.set_aside: Counter[str] = Counter()
        """The disturbed pairs, by cause."""
        self.threaded: set[str] = set()
        """The cases of warm-ups and pairs that used more than one thread or process."""
        self.open_tracks: dict[str, Track] = {}
        """By case that more pairs could decide: its first such metric."""
        self._unpaired: defaultdict[tuple[str, float], deque[tuple[str, int]]] = defaultdict(deque)
        self._is_exhausted = self._is_own_selection = False
        self._logs: dict[tuple[str, str], str] = {}
        self._job = self._launch = self._pair = 0
        self._read_outline()
        every_case = dict.fromkeys(case for names in self.own_names.values() for case in names)
        self.included = [case for case in every_case if task.includes(case)]
        # Where one side's program is broken, the other's cases are not added or removed.
        broken = {program for _, program, _ in self._survey_failures() if program}
        self.selected = dict.fromkeys(
            c for c in self.included if task.selects(c) and self.program_of[c] not in broken
        )
        self.ledger = Ledger(task.rules, len(self.included))
        self.costs = Costs(self.survey.startup_seconds if self.survey else 0)
        self._replay()

    @property
    def unproven_cases(self) -> list[str]:
        """Those that were never launched, or failed when they last were."""
        cases = self.ledger.cases
        return [name for name in self.selected if name not in cases or cases[name].has_failed]

    @property
    def needs_measuring(self) -> bool:
        if self.survey is None or self.ledger.failures() or self.unproven_cases:
            return True
        return bool(self.open_tracks) and not self._is_exhausted

    @property
    def failures(self) -> list[Failure]:
        standing = dict.fromkeys((row.side, row.reading.note) for row in self.ledger.failures())
        return [Failure(*key, self._logs.get(key, "")) for key in standing]

    def cost(self, seconds_by_case: Mapping[str, float]) -> float:
        """Cases that are always launched together pay only once."""
        if self.task.harness.can_select:
            return sum(seconds_by_case.values())
        return sum(max(seconds_by_case[c] for c in own) for own in self.by_program(seconds_by_case))

    def by_program(self, cases: Iterable[str]) -> list[list[str]]:
        groups = defaultdict(list)
        for case in cases:
            groups[self.program_of.get(case)].append(case)
        return list(groups.values())

    def record(self, record: Round | Exhausted) -> None:
        self.journal.append(record)
        self._apply(record)

    def _read_outline(self) -> None:
        """Keeps to the latest job's kind of machine: different hardware never pools."""
        outline = list(self.journal.records(with_rounds=False))
        jobs = [record for record in outline if isinstance(record, Job)]
        self.jobs = [job for job in jobs if job.machine.model == jobs[-1].machine.model]
        for record in self._of_this_hardware(iter(outline)):
            if isinstance(record, Survey):
                self.survey = record
                for side, found in record.sides.items():
                    for name, program in found.program_of.items():
                        case = self.task.matching_name(side, name)
                        self.own_names[side][case], self.program_of[case] = name, program

    def _survey_failures(self) -> Iterator[tuple[str, str, SideSurvey]]:
        """With side and program. Only the latest survey's stand, since each job surveys anew."""
        for side, found in self.survey.sides.items() if self.survey else []:
            yield from ((side, name, part) for name, part in found.parts.items() if part.failure)

    def _of_this_hardware(self, records: Iterator[Record]) -> Iterator[Record]:
        is_wanted = False
        for record in records:
            if isinstance(record, Job):
                is_wanted = record in self.jobs
            if is_wanted:
                yield record

    def _replay(self) -> None:
        for record in self._of_this_hardware(self.journal.records()):
            self._apply(record)
        for side, program, found in self._survey_failures():
            reading = failed(in_program(program, EVERY_CASE), found.failure or "")
            self._logs[side, reading.note] = found.log
            self._emit(Row(self._job, None, None, side, reading))

    def _apply(self, record: Record) -> None:
        if isinstance(record, Job):
            if self._job and not self._stays_put(record.machine):
                self._unpaired.clear()
                self.ledger.drop_halves()
            self._job += 1
            # Each selection has the budget to itself, or a filtered run would starve the rest.
            self._is_own_selection = record.selection == self.task.selection
        elif isinstance(record, Exhausted):
            self._is_exhausted |= self._is_own_selection and record.budget >= self.task.budget
        elif isinstance(record, Round):
            self._apply_round(record)

    def _stays_put(self, machine: Machine) -> bool:
        """Only then may its launches complete the pairs that the job before it began."""
        before = self.jobs[self._job - 1].machine
        may_move = machine.slurm_job or before.slurm_job or self.task.subject.gpu
        return machine.host == before.host and not may_move

    def _apply_round(self, record: Round) -> None:
        if record.disturbances:
            self.set_aside[" and ".join(record.disturbances)] += 1
            for launch in record.launches:
                self._count(launch, is_wanted=True)
            return
        self._pair += not (record.warm_up or record.shuffled)
        touched = dict.fromkeys(
            case for launch in record.launches for case in self._apply_launch(record, launch)
        )
        if touched:
            sharers = max(len(launch.cases or []) for launch in record.launches)
            self.costs.learn(record, touched, sharers or 1)
        for case in touched:
            if track := self.ledger.cases[case].open_track:
                self.open_tracks[case] = track
            else:
                self.open_tracks.pop(case, None)

    def _apply_launch(self, record: Round, launch: Launch) -> list[str]:
        """Returns the cases that it told of."""
        self._launch += 1
        self._on_launch(launch)
        own = (c for c in self.own_names[launch.side] if self.program_of[c] == launch.program)
        launched = own if launch.cases is None else (self._renamed(launch, c) for c in launch.cases)
        wanted = [case for case in launched if case in self.selected]
        self._count(launch, is_wanted=bool(wanted))
        # Where addresses are random, Google Benchmark starts a child to see if it can fix them.
        if launch.threaded and not record.shuffled:
            self.threaded.update(wanted)
        pace = record.pace if self.task.harness.case_seconds else Pace(shuffled=record.shuffled)
        # An interruption spoils one short repetition and spares the others. What the best of them
        # could hide shows in the long launches that they are checked against.
        takes_best = pace.repetitions > 1 and pace.case_seconds < self.jobs[-1].case_seconds
        readings = list(self._readings(launch, wanted, takes_best))
        headlines = [reading for reading in readings if reading.metric in HEADLINES]
        pairs = self._pair_numbers(record, launch, headlines)
        for reading in headlines if takes_best else []:
            self.costs.learn_scatter(reading.case, reading.scatter)
        for reading in headlines if record.warm_up and pace.case_seconds else []:
            rate = reading.iterations / pace.case_seconds
            self.costs.learn_rate(reading.case, launch.side, rate)
        for reading in readings:
            if reading.status == "failed":
                self._logs[launch.side, reading.note] = launch.log
            pair = pairs.get(reading.case)
            self._emit(Row(self._job, self._launch, pair, launch.side, reading, pace))
        return [reading.case for reading in headlines]

    def _count(self, launch: Launch, *, is_wanted: bool) -> None:
        if self._is_own_selection or is_wanted:
            self.launches += 1
            self.seconds += launch.seconds
        if self._is_own_selection and not launch.failure:
            self.spent += launch.seconds

    def _renamed(self, launch: Launch, case: str) -> str:
        """An earlier release left dates and variants in the names that it stored."""
        return case if case in self.program_of else self.task.matching_name(launch.side, case)

    def _pair_numbers(
        self, record: Round, launch: Launch, headlines: list[Reading]
    ) -> dict[str, int]:
        """In a shuffled block, a side's nth launch of a case is paired with the other side's."""
        if record.warm_up:
            return {}
        if not record.shuffled:
            return {reading.case: self._pair for reading in headlines}
        numbers, new = {}, self._pair + 1
        for case in (reading.case for reading in headlines if reading.status == "ok"):
            waiting = self._unpaired[case, record.case_seconds]
            if waiting and waiting[0][0] != launch.side:
                numbers[case] = waiting.popleft()[1]
            else:
                numbers[case] = self._pair = new
                waiting.append((launch.side, new))
        return numbers

    def _readings(self, launch: Launch, wanted: list[str], takes_best: bool) -> Iterator[Reading]:
        """At least one for each wanted case: nothing missing may pass unnoticed."""
        by_own_name: defaultdict[str, list[Reading]] = defaultdict(list)
        failure = launch.failure
        try:
            if wanted and not failure:
                for reading in self.task.harness.read(Content(launch.files), takes_best=takes_best):
                    if reading.case == EVERY_CASE and reading.status == "failed":
                        failure, by_own_name = reading.note, defaultdict(list)
                        break
                    by_own_name[in_program(launch.program, reading.case)].append(reading)
        except OutputError as error:
            failure = f"the output {error}"
        own_names = self.own_names[launch.side]
        if launch.cases is None:
            yield from self._strays(launch.side, sorted(by_own_name.keys() - own_names.values()))
        for case in wanted:
            readings = by_own_name.get(own_names.get(case, case))
            if readings and launch.peak_memory:
                readings.append(Reading(case, PEAK_MEMORY, "B", launch.peak_memory, "lower"))
            for reading in readings or [failed(case, failure or "the output lacks this case")]:
                direction = reading.direction
                if direction is None and reading.metric in HEADLINES:
                    direction = self.task.subject.settings.direction or usual_direction(
                        reading.unit
                    )
                is_same = case == reading.case and direction == reading.direction
                yield reading if is_same else replace(reading, case=case, direction=direction)

    def _strays(self, side: str, found: Iterable[str]) -> Iterator[Reading]:
        for name in found:
            case = self.task.matching_name(side, name)
            if case not in self.own_names[side] and self.task.selects(case):
                yield failed(case, "only some launches report this case. Report it in all")

    def _emit(self, row: Row) -> None:
        self.ledger.add(row)
        self._on_row(row)
