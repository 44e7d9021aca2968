"""Shows what the jobs say they are doing, wherever they run."""

import shutil
import sys
import threading
import time
from contextlib import suppress

from abreast.planning.plan import Plan
from abreast.reports.formatting import count, duration, printable
from abreast.scheduling.board import SupersededError

_SECONDS_BETWEEN_LOG_LINES = 10


class ProgressDisplay(threading.Thread):
    """One line that updates in place if `in_place`; else a new line now and then."""

    def __init__(self, plan: Plan, *, in_place: bool) -> None:
        super().__init__(daemon=True)
        self._plan, self._in_place = plan, in_place
        self._stopping = threading.Event()

    def run(self) -> None:
        shown, shown_at = "", 0.0
        while not self._stopping.wait(0.5):
            line = self._line()
            if self._in_place:
                self._write(f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}\r")
                continue
            is_news = line.partition(":")[0] != shown.partition(":")[0]
            is_due = time.monotonic() - shown_at >= _SECONDS_BETWEEN_LOG_LINES
            if line and line != shown and (is_news or is_due):
                self._write(f"{line}\n")
                shown, shown_at = line, time.monotonic()
        if self._in_place:
            self._write("\r\x1b[K")

    def stop(self) -> None:
        self._stopping.set()
        self.join()

    def _line(self) -> str:
        board, estimates = self._plan.board, self._plan.work.estimates
        if not (sayings := board.sayings):
            return ""
        first, *others = map(printable, sayings.values())
        line = first + (f" (+{count(len(others), 'job')})" if others else "")
        if lanes := sum(name.startswith("run-") for name in sayings):
            with suppress(OSError, SupersededError):
                board.read()
            left = [estimate for result, estimate in estimates.items() if result not in board.ended]
            if len(left) > lanes:
                line += f"; {len(left):,} of {count(len(estimates), 'result')} left"
                if not any(estimate.is_guess for estimate in left):
                    line += f", about {duration(sum(one.seconds for one in left) / lanes)}"
        return line

    def _write(self, text: str) -> None:
        sys.stderr.write(text)
        sys.stderr.flush()
