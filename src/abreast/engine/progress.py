"""Shows what the jobs say they are doing, wherever they run."""

import shutil
import sys
import threading
import time
from contextlib import suppress

from abreast.planning.plan import Plan
from abreast.reports.formatting import count, duration, printable

_SECONDS_BETWEEN_LOG_LINES = 10


class ProgressDisplay(threading.Thread):
    """One line that updates in place if `in_place`; else a new line now and then."""

    def __init__(self, plan: Plan, *, in_place: bool) -> None:
        super().__init__(daemon=True)
        self._plan, self._in_place = plan, in_place
        self._stopping = threading.Event()
        # A killed run leaves its last words and receipts behind.
        for path in [*plan.view.statuses.glob("*"), *plan.view.jobs.glob("run/*")]:
            path.unlink()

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
        plan, statuses = self._plan, {}
        for path in sorted(plan.view.statuses.glob("[!.]*")):
            with suppress(OSError):  # The job may have just ended.
                statuses[path.name] = printable(path.read_text(encoding="utf-8"))
        waiting = [
            plan.results[result].budget
            for pack, results in plan.work.packs.items()
            if f"run-{pack}" not in statuses and not plan.view.receipt("run", pack).exists()
            for result in results
        ]
        if not statuses:
            return "Waiting for Slurm" if plan.on_cluster and waiting else ""
        first, *others = statuses.values()
        line = first + (f" (+{count(len(others), 'job')})" if others else "")
        if waiting and any(name.startswith("run-") for name in statuses):
            line += f"; then {len(waiting)} more, at most {duration(sum(waiting))}"
        return line

    def _write(self, text: str) -> None:
        sys.stderr.write(text)
        sys.stderr.flush()
