"""Sees errands through Slurm: submits their jobs, continues those that end early, or gives up."""

import os
import subprocess
import sys
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

from abreast.machines import environment, processes
from abreast.reports.formatting import duration
from abreast.results.comparison import Stop
from abreast.scheduling import slurm
from abreast.scheduling.requests import Request
from abreast.scheduling.slurm import SlurmError

_QUICKEST_POLL, _SLOWEST_POLL = 1, 30
_HOPELESS_REASONS = ("PerJob", "PartitionTimeLimit", "BadConstraints")
_WAIT_WHEN_HOPELESS = 60
_RUNNING = ("RUNNING", "COMPLETING", "SIGNALING", "STAGE_OUT", "RESIZING")
_OUT_OF_TIME = ("COMPLETED", "TIMEOUT")
_NOT_ITS_FAULT = ("PREEMPTED", "NODE_FAIL", "BOOT_FAIL", "LOST")
_MOST_MISHAPS = 10
# Told nothing before its input ends, it knows that we died. It outlasts an hour's outage.
_GUARDIAN = """trap '' INT TERM HUP; read -r _ && exit
for _ in $(seq 720); do scancel --name="$0" && exit; sleep 5; done"""


@dataclass
class Job:
    """A place in the queue. One Slurm job after another may fill it."""

    name: str
    request: Request
    minutes: int
    options: Callable[[int], list[str]]
    """Of sbatch, for so many minutes."""
    script: str
    log: Path
    id: str | None = None
    state: str = ""
    reason: str = ""
    progress: object = None
    """The errand's, when it was submitted."""
    fruitless: int = 0

    @property
    def is_live(self) -> bool:
        return self.id is not None and not slurm.has_ended(self.state)

    @property
    def is_waiting(self) -> bool:
        return self.is_live and self.state not in _RUNNING


@dataclass(eq=False)
class Errand(ABC):
    """Work that any of its jobs can do. Files tell when it is done, not Slurm."""

    label: str
    jobs: list[Job] = field(default_factory=list, kw_only=True)
    trouble: Stop | None = field(default=None, kw_only=True)
    waiting_since: float = field(default_factory=time.monotonic, kw_only=True)

    @abstractmethod
    def is_finished(self) -> bool: ...

    @abstractmethod
    def give_up(self, stop: Stop) -> None: ...

    def jobs_wanted(self, most: int) -> int:
        """How many more could find something to do now."""
        return most

    def progress(self) -> object:
        """Changes when a job has got somewhere."""
        return None


class Supervisor:
    def __init__(self, say: Callable[[str, str | None], object]) -> None:
        """`say` is told why an errand waits, or None."""
        self.errands: list[Errand] = []
        self._name = f"abreast-{uuid.uuid4().hex[:12]}"
        self._say, self._said = say, dict[str, str | None]()
        self._guardian: subprocess.Popen[bytes] | None = None
        self._closing, self._is_closed = Lock(), False
        self._changed_at = self._next_poll = 0.0
        self._silence = ""
        """Slurm's last error, while it does not answer."""

    def add(self, errand: Errand, job: Job) -> None:
        errand.jobs.append(job)
        if errand not in self.errands:
            self.errands.append(errand)
        self._next_poll = self._next_poll if self._silence else 0

    def step(self) -> None:
        """Call it often: it decides when to ask Slurm. What has ended leaves `errands`."""
        if is_due := self.errands and time.monotonic() >= self._next_poll:
            self._poll()
        for errand in list(self.errands):
            if is_due and not errand.is_finished():
                self._tend(errand)
            if errand.is_finished():
                self._retire(errand)
        if is_due:
            # A tenth of the quiet so far: short jobs are noticed soon, and long ones cost little.
            pause = (time.monotonic() - self._changed_at) / 10
            self._next_poll = time.monotonic() + min(max(pause, _QUICKEST_POLL), _SLOWEST_POLL)

    def close(self) -> None:
        """Cancels whatever is unfinished."""
        with self._closing:
            guardian, self._guardian, self._is_closed = self._guardian, None, True
        if guardian:
            try:
                guardian.communicate(b"" if self.errands else b"done\n", timeout=15)
            except subprocess.TimeoutExpired:
                print(
                    "Slurm does not answer. The jobs are cancelled once it does.", file=sys.stderr
                )

    def _poll(self) -> None:
        live = [job for errand in self.errands for job in errand.jobs if job.is_live]
        try:
            states, self._silence = slurm.states(self._name) if live else {}, ""
        except SlurmError as error:
            self._silence = str(error)
            return
        for job in live:
            state, job.reason = states.get(str(job.id), ("LOST", ""))
            if state != job.state:
                job.state, self._changed_at = state, time.monotonic()

    def _tend(self, errand: Errand) -> None:
        for job in errand.jobs:
            if job.state == "CANCELLED":  # Whoever did that does not want another.
                errand.trouble = errand.trouble or _ending(job)
        waiting = [job for job in errand.jobs if job.is_waiting]
        running = [job for job in errand.jobs if job.is_live and not job.is_waiting]
        idle = [] if errand.trouble else [job for job in errand.jobs if not job.is_live]
        wanted = errand.jobs_wanted(len(idle) + len(waiting)) if idle or waiting else 0
        for job in idle[: max(0, wanted - len(waiting))]:
            if not (self._silence or errand.trouble):
                self._submit(errand, job)
        is_held_up = self._silence or (wanted and not running)
        if not is_held_up:
            errand.waiting_since = time.monotonic()
        if errand.trouble and not any(job.is_live for job in errand.jobs):
            errand.give_up(errand.trouble)
        elif stop := self._overdue(errand):
            errand.give_up(stop)
        self._tell(errand, None if running and not self._silence else self._cause(errand))

    def _submit(self, errand: Errand, job: Job) -> None:
        progress = errand.progress()
        if job.id and not _may_continue(job, progress):
            errand.trouble = _ending(job)
            return
        minutes = min(
            job.minutes * (2 if job.state in _OUT_OF_TIME else 1), job.request.most_minutes
        )
        if job.id and job.state in _NOT_ITS_FAULT:
            slurm.cancel_pending(job.id)  # Slurm may have queued it again by itself.
        try:
            job.id = self._sbatch(job, minutes)
        except SlurmError as error:
            if error.may_pass:
                self._silence = str(error)
            else:
                errand.trouble = Stop(
                    "Slurm refused its job. Correct the 'slurm' settings", str(error)
                )
            return
        job.fruitless = job.fruitless + 1 if job.state and progress == job.progress else 0
        job.state, job.reason, job.minutes, job.progress = "PENDING", "", minutes, progress
        self._changed_at = time.monotonic()

    def _sbatch(self, job: Job, minutes: int) -> str:
        with self._closing:
            if self._is_closed:
                raise SlurmError("the run is ending; try again")
            self._guardian = self._guardian or subprocess.Popen(
                ["sh", "-c", _GUARDIAN, self._name],
                env=slurm.plain_environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            assert self._guardian.stdin
            # While sbatch holds this too, the guardian cannot act too early to catch its job.
            lifeline = os.dup(self._guardian.stdin.fileno())
        try:
            options = [*job.options(minutes), f"--comment={job.name}"]
            return slurm.submit(options, job.script, self._name, job.log, [lifeline])
        finally:
            os.close(lifeline)

    def _overdue(self, errand: Errand) -> Stop | None:
        limit, advice = errand.jobs[0].request.queue_wait, "Try later, or raise 'slurm.queue_wait'"
        reasons = [job.reason for job in errand.jobs if job.is_waiting]
        if reasons and all(any(word in one for word in _HOPELESS_REASONS) for one in reasons):
            limit = min(limit, _WAIT_WHEN_HOPELESS)
            advice = "Ask for less, for example with 'slurm.time_limit'"
        if time.monotonic() - errand.waiting_since <= limit:
            return None
        return Stop(f"it waited over {duration(limit)} for {self._cause(errand)}. {advice}")

    def _cause(self, errand: Errand) -> str:
        if self._silence:
            return f"Slurm, which says: {self._silence.splitlines()[-1]}"
        if not (job := next((job for job in errand.jobs if job.is_waiting), None)):
            return "another comparison that does the same"
        reason = f" ({job.reason})" if job.reason not in ("", "None") else ""
        return f"a place in {job.request.place}{reason}"

    def _tell(self, errand: Errand, cause: str | None) -> None:
        who, text = f"slurm-{errand.jobs[0].name}", cause and f"{errand.label} waits for {cause}"
        if self._said.get(who) != text:
            self._said[who] = text
            self._say(who, text)

    def _retire(self, errand: Errand) -> None:
        """A job that still runs ends by itself, having nothing left to do."""
        self._tell(errand, None)
        if waiting := [str(job.id) for job in errand.jobs if job.is_waiting]:
            slurm.cancel_pending(*waiting)
        self.errands.remove(errand)


def _may_continue(job: Job, progress: object) -> bool:
    if progress != job.progress:
        return True
    if job.state in _OUT_OF_TIME:
        can_ask_more = job.minutes < job.request.most_minutes
        # One that found its work taken has completed too.
        return job.fruitless < (_MOST_MISHAPS if can_ask_more else job.state == "COMPLETED")
    return job.state in _NOT_ITS_FAULT and job.fruitless < _MOST_MISHAPS


def _ending(job: Job) -> Stop:
    log = ""
    with suppress(OSError), job.log.open("rb") as file:
        log = environment.redact(processes.tail(file), environment.secrets(os.environ))
    if job.state in _OUT_OF_TIME:
        advice = "Choose a partition with a longer limit, or shorten the work"
        return Stop(f"a Slurm job of {job.minutes} min gets nowhere with it. {advice}", log)
    advice = "Another run continues it" if log or job.state != "FAILED" else "Try 'abreast doctor'"
    return Stop(f"its Slurm job {job.id} ended as {job.state}. {advice}", log)
