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
_WAIT_WHEN_HOPELESS = 60
_RUNNING = ("RUNNING", "COMPLETING", "SIGNALING", "STAGE_OUT", "RESIZING")
_NOT_ITS_FAULT = ("PREEMPTED", "NODE_FAIL", "BOOT_FAIL", "LOST")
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
    most_mishaps: int = 10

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
    refusal: str = field(default="", kw_only=True)
    """Why Slurm takes no further job for now."""
    waiting_since: float = field(default_factory=time.monotonic, kw_only=True)

    @abstractmethod
    def is_finished(self) -> bool: ...

    @abstractmethod
    def give_up(self, stop: Stop) -> None: ...

    def jobs_wanted(self, most: int) -> int:
        """How many more could find something to do now."""
        return most

    def has_started(self, job: Job) -> bool:
        """By the job's own word."""
        return False

    def ran_out_of_time(self, job: Job) -> bool:
        return job.state == "TIMEOUT"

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
        self._changed_at = self._next_poll = time.monotonic()
        self._silence = ""
        """Slurm's last error, while it does not answer."""
        self._may_have_strays = False
        self._heard_from: set[str | None] = set()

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
            self._notice_starts(errand)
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
            is_tidy = not (self.errands or self._may_have_strays)
            try:
                guardian.communicate(b"done\n" if is_tidy else b"", timeout=5)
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

    def _notice_starts(self, errand: Errand) -> None:
        """After a long wait the next poll is far off. Slurm has the last word, as on a requeue."""
        for job in errand.jobs:
            if job.id not in self._heard_from and errand.has_started(job):
                self._heard_from.add(job.id)
                if job.is_waiting and not self._silence:
                    job.state = "RUNNING"
                    self._tell(errand, None)

    def _tend(self, errand: Errand) -> None:
        for job in errand.jobs:
            if job.state == "CANCELLED":  # Whoever did that does not want another.
                errand.trouble = errand.trouble or _ending(job)
        waiting = [job for job in errand.jobs if job.is_waiting]
        running = [job for job in errand.jobs if job.is_live and not job.is_waiting]
        idle = [] if errand.trouble else [job for job in errand.jobs if not job.is_live]
        wanted = errand.jobs_wanted(len(idle) + len(waiting)) if idle or waiting else 0
        errand.refusal = ""
        for job in idle[: max(0, wanted - len(waiting))]:
            if not (self._silence or errand.trouble or errand.refusal):
                self._submit(errand, job)
        is_held_up = self._silence or (wanted and not running)
        if not is_held_up:
            errand.waiting_since = time.monotonic()
        if errand.trouble and not any(job.is_live for job in errand.jobs):
            errand.give_up(errand.trouble)
        elif stop := self._overdue(errand):
            self._may_have_strays |= bool(self._silence)
            errand.give_up(stop)
        self._tell(errand, None if running and not self._silence else self._cause(errand))

    def _submit(self, errand: Errand, job: Job) -> None:
        progress, was_short = errand.progress(), errand.ran_out_of_time(job)
        if job.id and progress == job.progress and not _may_try_again(job, was_short):
            errand.trouble = _ending(job, was_short)
            return
        minutes = min(job.minutes * (2 if was_short else 1), job.request.most_minutes)
        if job.id and job.state in _NOT_ITS_FAULT:
            slurm.cancel_pending(job.id)  # Slurm may have queued it again by itself.
        try:
            job.id = self._sbatch(job, minutes)
        except SlurmError as error:
            if error.is_queue_full:
                errand.refusal = str(error)
            elif error.may_pass:
                # It may have taken the job, and only failed to say so.
                self._silence, self._may_have_strays = str(error), True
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
        if reasons and all(map(slurm.can_never_start, reasons)):
            limit = min(limit, _WAIT_WHEN_HOPELESS)
            advice = "Correct the 'slurm' settings, such as 'time_limit', 'partition' or 'qos'"
        if time.monotonic() - errand.waiting_since <= limit:
            return None
        return Stop(f"it waited over {duration(limit)} for {self._cause(errand)}. {advice}")

    def _cause(self, errand: Errand) -> str:
        if said := self._silence or errand.refusal:
            return f"Slurm, which says: {said.splitlines()[-1]}"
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


def _may_try_again(job: Job, was_short: bool) -> bool:
    """After a job that got nowhere."""
    if was_short:
        is_worth_it = job.minutes < job.request.most_minutes
    else:  # One that completed has found its work taken.
        is_worth_it = job.state in ("COMPLETED", *_NOT_ITS_FAULT)
    return is_worth_it and job.fruitless < job.most_mishaps


def _ending(job: Job, was_short: bool = False) -> Stop:
    log = ""
    with suppress(OSError), job.log.open("rb") as file:
        log = environment.redact(processes.tail(file), environment.secrets(os.environ))
    if was_short:
        advice = "Choose a partition with a longer limit, or shorten the work"
        return Stop(f"a Slurm job of {job.minutes} min gets nowhere with it. {advice}", log)
    advice = "Another run continues it" if log or job.state != "FAILED" else "Try 'abreast doctor'"
    return Stop(f"its Slurm job {job.id} ended as {job.state}. {advice}", log)
