"""Watches a GPU for what would make one launch unlike its neighbour."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from abreast.measuring.journal import Launch
from abreast.settings.platforms import Gpu
from abreast.verdicts.table import SIDES

if TYPE_CHECKING:
    from abreast.machines.nvidia import Device

FOREIGN = "another process"
_SECONDS_BETWEEN_LOOKS = 0.05


class GpuWatch:
    def __init__(self, devices: Sequence["Device"] = ()) -> None:
        self._devices = devices

    @staticmethod
    def of(gpu: Gpu | None, environments: Iterable[Mapping[str, str]]) -> "GpuWatch":
        if gpu is None or gpu.api != "cuda":
            return GpuWatch()
        from abreast.machines import nvidia

        used: list[Device] = []
        for devices in map(nvidia.visible, environments):
            # Other people's work on the GPUs that a benchmark leaves alone is no disturbance.
            are_alike = len({device.model for device in devices}) == 1
            used += [d for d in (devices[: gpu.count] if are_alike else devices) if d not in used]
        return GpuWatch(used)

    def during(self, launch: Callable[[], Launch]) -> Launch:
        if not self._devices:
            return launch()
        seen: set[str] = set()
        finished = threading.Event()

        def look() -> None:
            while not finished.wait(_SECONDS_BETWEEN_LOOKS):
                seen.update(*(device.slowdowns() for device in self._devices))

        # Between launches none of ours runs, so this needs no ids, which a container would change.
        before = [device.processes() for device in self._devices]
        since, looker = time.time(), threading.Thread(target=look, daemon=True)
        looker.start()
        try:
            made = launch()
        finally:
            finished.set()
            looker.join()
        for device, others in zip(self._devices, before, strict=True):
            seen |= device.slowdowns()
            if others := others | device.processes():
                # One that only holds memory, like a notebook's, is harmless.
                busy = device.busy_processes(since)
                seen |= {FOREIGN} if busy is None or busy & others else set()
        return replace(made, gpu_events=sorted(seen))


class Norms:
    """Throttling that is usual for a case, or that one side brings about, is part of its cost."""

    def __init__(self) -> None:
        self._rounds: Counter[str] = Counter()
        self._events: Counter[tuple[str, ...]] = Counter()

    def disturbances(self, cases: Sequence[str], launches: Sequence[Launch]) -> list[str]:
        seen = [(event, launch.side) for launch in launches for event in launch.gpu_events]
        events = {event for event, _ in seen}
        self._rounds.update(cases)
        self._events.update((case, event) for event in events for case in cases)
        self._events.update((case, *sighting) for sighting in seen for case in cases)
        return sorted(
            e for e in events if e == FOREIGN or not any(self._is_own(c, e) for c in cases)
        )

    def _is_own(self, case: str, event: str) -> bool:
        fewer, more = sorted(self._events[case, event, side] for side in SIDES)
        return 2 * self._events[case, event] >= self._rounds[case] or more >= 2 * fewer + 2
