"""Measures one result after another: those of its pack, and then any of its pool that wait."""

import math
import os
import time
import traceback
from dataclasses import dataclass
from functools import cached_property, partial

from abreast.engine.speaker import Speaker
from abreast.errors import InputError, full_disk
from abreast.machines import environment, processes
from abreast.machines.shares import Share, everything
from abreast.measuring import job, needs
from abreast.measuring.allowance import Allowance, OutOfBudgetError, OutOfTimeError
from abreast.measuring.progress import Progress
from abreast.measuring.series import Series
from abreast.planning.plan import Plan
from abreast.reports.formatting import duration
from abreast.results.comparison import Stop
from abreast.scheduling import estimates, slurm
from abreast.scheduling.board import SupersededError

_SECONDS_BETWEEN_PASSES = 0.2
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

    def run(self) -> None:
        with self._speaker:
            try:
                self._pass(is_first=True)
                while self._pass(is_first=False) or self._waits():
                    pass
            except OutOfTimeError:
                pass  # Another job continues.

    @cached_property
    def _speaker(self) -> Speaker:
        return Speaker(self.plan, f"run-{self.pack}-{self.number}")

    @property
    def _unfinished(self) -> list[str]:
        ended = self.plan.board.read().ended
        return [result for result in self.plan.work.order_for(self.pack) if result not in ended]

    def _pass(self, *, is_first: bool) -> bool:
        """Tells whether any result was free."""
        return any([self._try(result, is_first) for result in self._unfinished])  # noqa: C419

    def _waits(self) -> bool:
        """For results that others hold. An allocation is too dear for that."""
        if self.plan.on_cluster or self.number or not (unfinished := self._unfinished):
            return False
        is_own = any(
            name.startswith("run-") and name != self._speaker.name
            for name in self.plan.board.sayings
        )
        name = self.plan.results[unfinished[0]].subject.name
        self._speaker.say(
            None if is_own else f"Waiting for another comparison that measures {name}"
        )
        processes.pause(_SECONDS_BETWEEN_PASSES)
        return True

    def _try(self, result: str, is_first: bool) -> bool:
        plan, task = self.plan, self.plan.results[result].in_effect
        if result in plan.board.read().ended or job.is_busy(task):
            return False
        if (purse := plan.purse_of(result)) and purse.is_empty:
            plan.board.end(result, stop=purse.stop)
            return True
        shares = [everything()] if plan.on_cluster else needs.shares(task)
        # A share that names no GPU may use any.
        is_alone = task.subject.settings.exclusive or (task.subject.gpu and not shares[0].gpus)
        turn = self._speaker.turn(
            "alone" if is_alone else "measure",
            f"Measuring {task.subject.name}",
            [share.parts for share in shares],
        )
        with turn as index, job.claim(task) as is_claimed:
            if is_free := is_claimed and result not in plan.board.read().ended:
                self._work_on(result, shares[index], self._slice(result) if is_first else math.inf)
        self._speaker.say(None)
        return is_free

    def _slice(self, result: str) -> float:
        """At first, so that one stubborn result cannot use up the GPU budget of all."""
        if not (purse := self.plan.purse_of(result)):
            return math.inf
        work = self.plan.work.estimates
        return max(2 * work[result].seconds, purse.budget / purse.gpus / len(work))

    def _work_on(self, result: str, share: Share, most_seconds: float) -> None:
        plan, until = self.plan, time.monotonic() + most_seconds
        purse, stop = plan.purse_of(result), None
        try:
            with Allowance(min(until, self.deadline), purse) as allowance, share.confining():
                self._measure(result, share, allowance)
        except OutOfBudgetError:
            stop = purse.stop if purse else None
        except OutOfTimeError:
            if until < self.deadline:
                return
            raise
        except InputError as error:
            stop = Stop(str(error))
        except Exception as error:
            if full_disk(error) or isinstance(error, SupersededError):
                raise
            log = environment.redact(traceback.format_exc(), environment.secrets(os.environ))
            stop = Stop("Abreast itself failed on it", log)
        plan.board.end(result, stop=stop)

    def _measure(self, result: str, share: Share, allowance: Allowance) -> None:
        task, started = self.plan.results[result].in_effect, time.monotonic()
        # Another comparison may have done the work meanwhile.
        if (before := Series(task)).needs_measuring:
            on_progress = partial(self._say_progress, task.subject.name)
            after = job.measure(task, share.variables, allowance, on_progress)
            if after.launches and not after.failures:
                estimates.note(self.plan.store, task, before.seconds + time.monotonic() - started)

    def _say_progress(self, name: str, progress: Progress) -> None:
        most = duration(progress.budget_left)
        limit = f"at most {most} left"
        if progress.seconds_left is not None and progress.seconds_left < progress.budget_left:
            limit = f"about {duration(max(1, progress.seconds_left))} left (at most {most})"
        self._speaker.say(
            f"Measuring {name}: {progress.settled} of {progress.cases} decided, {limit}"
        )
