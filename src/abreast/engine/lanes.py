"""Measures one result after another: those of its pack, and then any of its pool that wait."""

import math
import os
import time
import traceback
from dataclasses import dataclass, field
from functools import cached_property, partial

from abreast.builds import stages
from abreast.engine.speaker import Speaker
from abreast.errors import InputError, full_disk
from abreast.machines import environment, processes
from abreast.machines.shares import Share, everything
from abreast.measuring import job, needs
from abreast.measuring.allowance import Allowance, OutOfBudgetError, OutOfTimeError
from abreast.measuring.progress import Progress
from abreast.measuring.series import Series
from abreast.measuring.task import MeasureTask
from abreast.planning.plan import Plan
from abreast.reports.formatting import duration
from abreast.results.comparison import Stop
from abreast.scheduling import estimates, slurm
from abreast.scheduling.board import GpuPurse, SupersededError

_SECONDS_BETWEEN_PASSES = 0.2
_LONGEST_WAIT_IN_A_JOB = 120
_LEAST_SECONDS_TO_BEGIN = 20
_LEAST_MARGIN, _MOST_MARGIN = 5, 60


def job_deadline(plan: Plan) -> float:
    """By the monotonic clock, and early enough to stop before Slurm does it."""
    left = slurm.seconds_left(os.environ["SLURM_JOB_ID"]) if plan.on_cluster else math.inf
    return time.monotonic() + left - min(max(left / 30, _LEAST_MARGIN), _MOST_MARGIN)


@dataclass
class Lane:
    plan: Plan
    pack: str
    number: int
    deadline: float
    _too_long: set[str] = field(default_factory=set)
    """The results that do not fit in what is left of this job."""
    _waited: float = 0

    def run(self) -> None:
        with self._speaker:
            self._pass(is_first=True)
            while self._pass(is_first=False) or self._waits():
                pass

    @cached_property
    def _speaker(self) -> Speaker:
        return Speaker(self.plan, f"run-{self.pack}-{self.number}")

    @property
    def _unfinished(self) -> list[str]:
        left = self.plan.board.read().ended.keys() | self._too_long
        return [result for result in self.plan.work.order_for(self.pack) if result not in left]

    def _pass(self, *, is_first: bool) -> bool:
        """Tells whether any result was free."""
        return any([self._try(result, is_first) for result in self._unfinished])  # noqa: C419

    def _waits(self) -> bool:
        """For results that others hold."""
        tasks = [self.plan.task_of(result) for result in self._unfinished]
        roots = {root for task in tasks for root in task.build_roots}
        awaits_build = any(map(stages.is_being_made, roots))
        # An allocation is worth a short wait for a build, and none for another job's result.
        is_worth_it = awaits_build and self._waited < _LONGEST_WAIT_IN_A_JOB
        if not tasks or (self.plan.on_cluster and not is_worth_it):
            return False
        others = self.plan.board.sayings.keys() - {self._speaker.name}
        is_quiet = self.number or any(name.startswith("run-") for name in others)
        doing = "builds for" if awaits_build else "measures"
        text = f"Waiting for another comparison that {doing} {tasks[0].subject.name}"
        self._speaker.say(None if is_quiet else text)
        processes.pause(_SECONDS_BETWEEN_PASSES)
        self._waited += _SECONDS_BETWEEN_PASSES
        return True

    def _try(self, result: str, is_first: bool) -> bool:
        plan, task = self.plan, self.plan.task_of(result)
        if self._too_long and self.deadline - time.monotonic() < _LEAST_SECONDS_TO_BEGIN:
            self._too_long.add(result)
            return False
        if result in plan.board.read().ended or job.is_busy(task):
            return False
        if (purse := plan.purse_of(result)) and purse.is_empty:
            plan.board.end(result, stop=purse.stop)
            return True
        is_exclusive = task.subject.settings.exclusive
        shares = [everything()] if plan.on_cluster and not is_exclusive else needs.shares(task)
        # A share that names no GPU may use any.
        is_alone = is_exclusive or (task.subject.gpu and not shares[0].gpus)
        turn = self._speaker.turn(
            "alone" if is_alone else "measure",
            f"Measuring {task.subject.name}",
            [share.parts for share in shares],
        )
        with turn as index, job.claim(task) as is_claimed:
            if is_free := is_claimed and result not in plan.board.read().ended:
                self._work_on(result, shares[index], is_first)
        self._speaker.say(None)
        return is_free

    def _slice(self, result: str, purse: GpuPurse) -> float:
        """At first, so that one stubborn result cannot use up the GPU budget of all."""
        every, affordable = self.plan.work.estimates, purse.budget / purse.gpus
        own = every[result]
        half_of_rest = (affordable - self.plan.board.gpu_seconds / purse.gpus) / 2
        enough = min(own.seconds, half_of_rest) if own.is_guess else 2 * own.seconds
        return max(enough, affordable / len(every))

    def _work_on(self, result: str, share: Share, is_first: bool) -> None:
        plan, stop = self.plan, None
        task, purse = plan.task_of(result), plan.purse_of(result, len(share.gpus))
        until = time.monotonic() + (self._slice(result, purse) if purse and is_first else math.inf)
        known_round = estimates.longest_round(plan.store, task)
        try:
            with Allowance(min(until, self.deadline), purse, known_round) as allowance:
                self._measure(task, share, allowance)
        except OutOfBudgetError:
            stop = purse.stop_for(known_round) if purse else None
        except OutOfTimeError:
            if self.deadline <= until:  # Another job continues it.
                self._too_long.add(result)
                plan.board.tell_of_job("out of time")
            return
        except InputError as error:
            stop = Stop(str(error))
        except Exception as error:
            if full_disk(error) or isinstance(error, SupersededError):
                raise
            log = environment.redact(traceback.format_exc(), environment.secrets(os.environ))
            stop = Stop("Abreast itself failed on it", log)
        plan.board.end(result, stop=stop)

    def _measure(self, task: MeasureTask, share: Share, allowance: Allowance) -> None:
        store, started = self.plan.store, time.monotonic()
        # Another comparison may have done the work meanwhile.
        if not (before := Series(task)).needs_measuring:
            return
        on_progress = partial(self._say_progress, task.subject.name)
        try:
            with share.confining():
                after = job.measure(task, share.variables, allowance, on_progress)
        finally:
            # One that hung until its time-out says nothing of the next.
            if 0 < allowance.longest < task.timeout:
                estimates.note_round(store, task, allowance.longest)
        if after.launches and not after.failures:
            estimates.note(store, task, before.seconds + time.monotonic() - started)

    def _say_progress(self, name: str, progress: Progress) -> None:
        most = duration(progress.budget_left)
        limit = f"at most {most} left"
        if progress.seconds_left is not None and progress.seconds_left < progress.budget_left:
            limit = f"about {duration(max(1, progress.seconds_left))} left (at most {most})"
        self._speaker.say(
            f"Measuring {name}: {progress.settled} of {progress.cases} decided, {limit}"
        )
