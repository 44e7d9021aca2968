"""Keeps the luck of where a program lies in physical memory from favouring one side.

A file keeps its pages in the page cache from launch to launch, and some placements are slow: two
copies of one executable can differ by over a tenth for as long as they stay cached. So both
sides' files are dropped from the cache and read back in the pair's random order.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

# Large files are placed anew only as often as this allows.
_SECONDS_PER_PAIR = 0.002
_SHARE_OF_MEASURING = 0.02


class Placement:
    def __init__(self, binaries: dict[str, list[Path]]) -> None:
        """`binaries` is by side. Sides that share their files share their luck too."""
        are_shared = len({tuple(paths) for paths in binaries.values()}) == 1
        self._binaries = {} if are_shared or not hasattr(os, "posix_fadvise") else binaries
        self._allowance = 0.0
        self._last_call = time.perf_counter()
        for path in self._paths(list(binaries)):
            with suppress(OSError), path.open("rb") as file:
                os.fdatasync(file)  # Pages that are not yet written cannot be dropped.

    def renew(self, order: Sequence[str]) -> None:
        now = time.perf_counter()
        earned = _SECONDS_PER_PAIR + _SHARE_OF_MEASURING * (now - self._last_call)
        self._allowance, self._last_call = min(0, self._allowance + earned), now
        if self._allowance < 0:
            return
        for path in self._paths(order):
            with suppress(OSError), path.open("rb", buffering=0) as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        for path in self._paths(order):
            with suppress(OSError), path.open("rb", buffering=0) as file:
                while file.read(2**16):
                    pass
        self._allowance -= time.perf_counter() - now

    def _paths(self, order: Sequence[str]) -> list[Path]:
        return [path for side in order for path in self._binaries.get(side, [])]
