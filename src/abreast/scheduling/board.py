"""What the processes of one run tell each other, wherever they are."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any, Literal

from abreast.files import locked, write_text
from abreast.measuring.allowance import ROUNDS_TO_BEGIN
from abreast.reports.formatting import budget, duration
from abreast.results.comparison import Stop
from abreast.results.layout import View

_USUAL_DRAW = 5
_LEAST_DRAW = 0.1
JobNews = Literal["started", "out of time"]


class SupersededError(Exception):
    """A later run has taken the comparison over."""


@dataclass
class Board:
    """One file that only grows, read and written under a lock, which NFS keeps coherent."""

    folder: Path
    ended: dict[str, Stop | None] = field(default_factory=dict)
    """The results and stages on which this run does no more, as last read."""
    facts: dict[str, Any] = field(default_factory=dict)
    jobs: dict[str, JobNews] = field(default_factory=dict)
    """By id: the last word of each Slurm job."""
    gpu_seconds: float = 0
    _offset: int = 0
    _threads: Lock = field(default_factory=Lock)

    @staticmethod
    def of(view: View) -> "Board | None":
        """That of a comparison's latest run."""
        for folder in view.boards.glob("*"):
            with suppress(SupersededError):
                return Board(folder).read()
        return None

    def open(self) -> None:
        """Takes the place of every earlier run's, whose jobs then end by themselves."""
        for earlier in {*self.folder.parent.glob("*")} - {self.folder}:
            shutil.rmtree(earlier, ignore_errors=True)
        self.logs.mkdir(parents=True, exist_ok=True)
        self._path.touch()

    @property
    def logs(self) -> Path:
        return self.folder / "logs"

    def read(self) -> "Board":
        with self._editing():
            return self

    def post(self, **facts: object) -> None:
        with self._editing() as new:
            new.append({"facts": facts})

    def tell_of_job(self, news: JobNews) -> None:
        """Of the Slurm job that this process is part of, if it is."""
        if job := os.environ.get("SLURM_JOB_ID"):
            with self._editing() as new:
                new.append({"jobs": {job: news}})

    def end(self, *names: str, stop: Stop | None = None) -> None:
        """The first word on each stands."""
        with self._editing() as new:
            if unended := [name for name in names if name not in self.ended]:
                new.append({"ended": unended, "stop": stop and asdict(stop)})

    def draw(self, seconds: float, budget: float) -> float:
        """Takes at least these GPU seconds, or none. A killed job loses only its last draw."""
        with self._editing() as new:
            if (left := budget - self.gpu_seconds) < max(seconds, _LEAST_DRAW):
                return 0
            new.append({"gpu_seconds": (drawn := max(seconds, min(_USUAL_DRAW, left / 20)))})
            return drawn

    def settle(self, seconds: float) -> None:
        with self._editing() as new:
            new.append({"gpu_seconds": seconds})

    def say(self, who: str, text: str | None) -> None:
        """What someone is doing now."""
        if text:
            write_text(self.folder / "status" / who, text)
        else:
            (self.folder / "status" / who).unlink(missing_ok=True)

    @property
    def sayings(self) -> dict[str, str]:
        found = {}
        for path in sorted(self.folder.glob("status/[!.]*")):
            with suppress(OSError):  # The job may have just ended.
                found[path.name] = path.read_text(encoding="utf-8")
        return found

    @property
    def _path(self) -> Path:
        return self.folder / "board.jsonl"

    @contextmanager
    def _editing(self) -> Iterator[list[dict[str, Any]]]:
        """Reads what is new, and then appends what was put in the list."""
        if not self._path.exists():
            raise SupersededError
        new: list[dict[str, Any]] = []
        with self._threads, locked(self._path) as file:
            file.seek(self._offset)
            for line in file.read().splitlines():
                with suppress(ValueError):  # Empty, or torn by a kill or a full disk.
                    self._apply(json.loads(line))
            self._offset = file.tell()
            yield new
            file.writelines(f"\n{json.dumps(entry)}" for entry in new)
            file.flush()
            self._offset = file.tell()
            for entry in new:
                self._apply(entry)

    def _apply(self, entry: dict[str, Any]) -> None:
        self.facts |= entry.get("facts", {})
        self.jobs |= entry.get("jobs", {})
        self.gpu_seconds += entry.get("gpu_seconds", 0)
        stop = entry.get("stop")
        self.ended |= dict.fromkeys(entry.get("ended", []), stop and Stop(**stop))


@dataclass(frozen=True)
class GpuPurse:
    """The run's GPU budget, in seconds of a result that holds `gpus` of them."""

    board: Board
    budget: float
    gpus: int

    @property
    def is_empty(self) -> bool:
        return self.budget - self.board.gpu_seconds < _LEAST_DRAW

    @property
    def stop(self) -> Stop:
        reason = f"the GPU budget of {duration(self.budget)} ran out. Another run continues"
        return Stop(reason, is_failure=False)

    def stop_for(self, round_seconds: float) -> Stop:
        if (least := ROUNDS_TO_BEGIN * round_seconds * self.gpus) <= self.budget:
            return self.stop
        reason = f"the GPU budget is too small for one pair. Raise it past {budget(least)}"
        return Stop(reason, is_failure=False)

    def draw(self, seconds: float) -> float:
        return self.board.draw(seconds * self.gpus, self.budget) / self.gpus

    def settle(self, seconds: float) -> None:
        self.board.settle(seconds * self.gpus)
