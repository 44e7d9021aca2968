"""A plan's builds and pools, as the supervisor of their Slurm jobs sees them."""

from dataclasses import dataclass, field, replace

from abreast.builds import stages
from abreast.builds.stages import Stage
from abreast.measuring.job import is_busy
from abreast.measuring.journal import Journal, Round
from abreast.measuring.series import Series
from abreast.planning.plan import Plan, stage_name
from abreast.results.comparison import Stop
from abreast.scheduling.board import JobNews
from abreast.scheduling.supervisor import Errand, Job


@dataclass(eq=False)
class _PartOfPlan(Errand):
    plan: Plan

    def has_started(self, job: Job) -> bool:
        return self._news_of(job) is not None

    def _news_of(self, job: Job) -> JobNews | None:
        return self.plan.board.jobs.get(str(job.id))


@dataclass(eq=False)
class Building(_PartOfPlan):
    build: str
    stage: Stage

    def is_finished(self) -> bool:
        return stage_name(self.stage, self.build) in self.plan.board.ended

    def jobs_wanted(self, most: int) -> int:
        task = self.plan.builds[self.build]
        if stages.is_being_made(task.root):
            return 0
        if self.stage not in stages.remaining(task) or stages.is_hopeless(task):
            self.plan.board.end(stage_name(self.stage, self.build))
            return 0
        return most

    def give_up(self, stop: Stop) -> None:
        """The store is left alone: another comparison's job may yet make this build."""
        plan, task = self.plan, self.plan.builds[self.build]
        users = [
            name for name in plan.work.estimates if task.root in plan.results[name].build_roots
        ]
        plan.board.end(
            stage_name(self.stage, self.build),
            *users,
            stop=replace(stop, reason=f"{task.label} was not built: {stop.reason}"),
        )


@dataclass(eq=False)
class Measuring(_PartOfPlan):
    results: list[str]
    _open_at: dict[str, int] = field(default_factory=dict)
    """By result: a size of its journal at which it still needed measuring."""

    @property
    def _unfinished(self) -> list[str]:
        return [result for result in self.results if result not in self.plan.board.ended]

    def is_finished(self) -> bool:
        return not self._unfinished

    def jobs_wanted(self, most: int) -> int:
        plan, wanted = self.plan, 0
        for result in self._unfinished:
            if wanted == most or is_busy(plan.task_of(result)):
                continue
            if (purse := plan.purse_of(result)) and purse.is_empty:
                plan.board.end(result, stop=purse.stop)
            elif self._is_open(result):
                wanted += 1
            else:  # Another comparison has measured it.
                plan.board.end(result)
        return wanted

    def ran_out_of_time(self, job: Job) -> bool:
        return super().ran_out_of_time(job) or self._news_of(job) == "out of time"

    def progress(self) -> object:
        """Warm-ups do not count, since each job makes them anew."""
        unfinished = self._unfinished
        journals = (Journal(self.plan.task_of(result).series) for result in unfinished)
        records = (record for journal in journals for record in journal.records())
        return len(unfinished), sum(isinstance(r, Round) and not r.warm_up for r in records)

    def give_up(self, stop: Stop) -> None:
        self.plan.board.end(*self.results, stop=stop)

    def _is_open(self, result: str) -> bool:
        task = self.plan.task_of(result)
        size = Journal(task.series).size
        if self._open_at.get(result) != size and Series(task).needs_measuring:
            self._open_at[result] = size
        return self._open_at.get(result) == size
