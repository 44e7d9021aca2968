"""Runs a program so that nothing it started outlives it."""

import ctypes
import math
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import psutil

from abreast.machines import seating
from abreast.machines.seating import Seat

MAX_LOG_BYTES = 256 * 2**20
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_owns_all_children = False
_stopping = threading.Event()


@dataclass(frozen=True)
class Exit:
    seconds: float
    failure: str | None = None
    timed_out: bool = False
    threaded: bool = True
    """Unless it is known to have used one thread only, and to have left its cores as given."""
    has_status: bool = False
    """It ended by itself, not by a signal."""


def become_job() -> None:
    """Makes this process answer for all its descendants, also those that detach themselves."""
    global _owns_all_children
    _owns_all_children = True
    on_stop_signal(lambda number: sys.exit(128 + number))
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    end_with_parent()


def end_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM), 0, 0, 0)


def on_stop_signal(stop: Callable[[int], object]) -> None:
    """Calls `stop` for the first signal only, so that a second cannot cut the clean-up short."""
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]

    def handle(received: int, _: object) -> None:
        for number in heeded:
            signal.signal(number, lambda *_: None)
        _stopping.set()
        stop(received)

    for number in heeded:
        signal.signal(number, handle)


def pause(seconds: float) -> None:
    """For a wait that a stop signal must end, in whichever thread."""
    time.sleep(seconds)
    if _stopping.is_set():
        raise KeyboardInterrupt


def stop_children() -> None:
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            child.terminate()


def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    log: BinaryIO,
    stdout: BinaryIO | None = None,
    timeout: float = math.inf,
    spare_daemons: bool = False,
    seat: Seat | None = None,
    results: Path | None = None,
) -> Exit:
    """`spare_daemons` lets a server such as sccache live on if the program ends by itself."""
    seat = seat or Seat()
    # A blocking wait with a watchdog: waiting with a timeout would poll, and add milliseconds.
    # It starts first, so that it cannot disturb the program's first moments.
    watchdog = _Watchdog(timeout, [log, stdout or log], results)
    watchdog.start()
    started = time.perf_counter()
    try:
        with seat.addresses():
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=stdout or log,
                stderr=log,
                start_new_session=True,
            )
    except OSError as error:
        watchdog.finished.set()
        return Exit(0, f"could not start: {error.strerror}: {error.filename or argv[0]}")
    try:
        watchdog.group = process.pid
        seat.pin(process.pid)
        status, threaded = _wait(process, seat)
        seconds = time.perf_counter() - started
    finally:
        watchdog.finished.set()
        interrupted = process.returncode is None
        _kill_group(process.pid)
        process.wait()
        if _owns_all_children and (interrupted or not spare_daemons):
            kill_orphans()
    failure = watchdog.reason or _describe(status)
    if failure and "SLURM_JOB_ID" in os.environ:
        # Slurm ends a job by signalling each of its processes. Ours may be next.
        time.sleep(0.1)
    return Exit(seconds, failure, watchdog.timed_out, threaded, status >= 0)


def tail(log: BinaryIO, size: int = 4000) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - size))
    start = log.tell()
    text = log.read().decode(errors="replace")
    # A cut line could hold the end of a secret, which redaction would not recognise.
    return text.partition("\n")[2] if start else text


class _Watchdog(threading.Thread):
    def __init__(self, timeout: float, outputs: list[BinaryIO], results: Path | None) -> None:
        super().__init__(daemon=True)
        self.group: int | None = None
        self._timeout, self._results = timeout, results
        self._descriptors = [output.fileno() for output in outputs]
        self.finished = threading.Event()
        self.reason: str | None = None
        self.timed_out = False

    def run(self) -> None:
        deadline = time.monotonic() + self._timeout
        while not self.finished.wait(min(0.5, deadline - time.monotonic())):
            if time.monotonic() >= deadline:
                self.timed_out = True
                self.reason = f"timed out after {self._timeout:g} s (raise 'timeout' if it is slow)"
            elif any(os.fstat(fd).st_size > MAX_LOG_BYTES for fd in self._descriptors):
                self.reason = f"printed more than {MAX_LOG_BYTES >> 20} MiB"
            elif self._results_size() > MAX_LOG_BYTES:
                self.reason = f"wrote more than {MAX_LOG_BYTES >> 20} MiB of results"
            if self.reason and self.group:
                _kill_group(self.group)
                return

    def _results_size(self) -> int:
        try:
            return self._results.stat().st_size if self._results else 0
        except OSError:
            return 0


def _wait(process: subprocess.Popen[bytes], seat: Seat) -> tuple[int, bool]:
    """The exit status, and whether it was threaded."""
    if sys.platform != "linux":
        return process.wait(), True
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    alone, before = seating.lone_thread_seconds(process.pid, seat), _children_seconds()
    status = process.wait()
    return status, _children_seconds() - before > alone or _kill_group(process.pid)


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _describe(status: int) -> str | None:
    if status < 0:
        return f"crashed with signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}" if status else None


def _kill_group(group: int) -> bool:
    """Tells whether any process was left in it."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
        return True
    return False


def kill_orphans() -> None:
    with suppress(ChildProcessError, psutil.AccessDenied):  # No child is left that we may end.
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            os.waitpid(-1, 0)
