"""Where a launch runs: on which core, and at which addresses. It needs Linux, but no root."""

import ctypes
import os
import resource
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

_ADDR_NO_RANDOMIZE = 0x0040000
_QUERY = 0xFFFFFFFF
_LEAST_STACK_ROOM = 128 * 2**20
_LEAST_THREAD_SECONDS = 0.0005
_libc = ctypes.CDLL(None) if sys.platform == "linux" else None


@dataclass(frozen=True)
class Seat:
    core: int | None = None
    """None for all that this process may use."""
    fixed_addresses: bool = False
    library_pages: int | None = None
    """With fixed addresses: how far down to move libraries and large allocations."""

    @contextmanager
    def addresses(self) -> Iterator[None]:
        """For the processes that this thread starts meanwhile."""
        with ExitStack() as undo:
            # A container may forbid it, and the launch is then merely noisier.
            if _libc and self.fixed_addresses and (before := _libc.personality(_QUERY)) >= 0:
                _libc.personality(before | _ADDR_NO_RANDOMIZE)
                undo.callback(_libc.personality, before)
            soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
            if self.library_pages is not None and soft != resource.RLIM_INFINITY:
                # They lie just below the room that is kept for the stack.
                limit = max(soft, _LEAST_STACK_ROOM) + self.library_pages * resource.getpagesize()
                with suppress(ValueError):
                    resource.setrlimit(resource.RLIMIT_STACK, (limit, hard))
                    undo.callback(resource.setrlimit, resource.RLIMIT_STACK, (soft, hard))
            yield

    def pin(self, started: int) -> None:
        """After the start: to hand a core down, this process would have to queue for it too."""
        if self.core is not None:
            with suppress(OSError):
                os.sched_setaffinity(started, {self.core})


def current_core() -> int | None:
    """The scheduler woke this process on the freest core, so that is a good one to take."""
    core = _libc.sched_getcpu() if _libc else -1
    return core if core >= 0 else None


def lone_thread_seconds(ended: int, seat: Seat) -> float:
    """The most CPU time that a process can have used if its first thread did all the work.

    The process must have ended, but not yet be reaped. It is 0 if the process chose its own cores.
    """
    with suppress(OSError, AttributeError):
        given = os.sched_getaffinity(0) if seat.core is None else {seat.core}
        if os.sched_getaffinity(ended) == given:
            nanoseconds = Path(f"/proc/{ended}/schedstat").read_bytes().split()[0]
            return int(nanoseconds) / 1e9 + _LEAST_THREAD_SECONDS
    return 0
