"""Divides the cores and GPUs that this process was granted, so that GPUs can work side by side."""

import functools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from abreast.machines import gpus, hardware


@dataclass(frozen=True)
class Share:
    cores: list[int]
    gpus: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    """They hide the other GPUs from a launch."""

    @property
    def parts(self) -> list[str]:
        return [*(f"core {core}" for core in self.cores), *(f"GPU {gpu}" for gpu in self.gpus)]

    @contextmanager
    def confining(self) -> Iterator[None]:
        """Keeps this process, and what it starts, to these cores."""
        if (before := _granted_cores()) == self.cores:
            yield
            return
        os.sched_setaffinity(0, self.cores)
        try:
            yield
        finally:
            os.sched_setaffinity(0, before)


def everything() -> Share:
    return Share(_granted_cores())


def with_all_gpus(api: str, environments: Sequence[Mapping[str, str]]) -> Share:
    names = {name for env in environments for name in gpus.visible(api, env).names}
    return Share(_granted_cores(), sorted(names))


def for_gpus(api: str, count: int, environments: Sequence[Mapping[str, str]]) -> list[Share]:
    """The shares of which any would do for launches with these variables."""
    visible, *others = (gpus.visible(api, env) for env in environments)
    if not visible.are_alike or len(visible.names) < count or any(o != visible for o in others):
        return [with_all_gpus(api, environments)]
    shares = []
    for start in range(0, len(visible.names) - count + 1, count):
        names, words = (every[start : start + count] for every in (visible.names, visible.words))
        variables = {} if words == visible.words else {visible.variable: ",".join(words)}
        shares.append(Share(_cores_beside(names, visible), names, variables))
    return shares


def _cores_beside(names: list[str], visible: gpus.Visible) -> list[int]:
    """Each GPU has equally many, and the same ones for every comparison that sees it."""
    cores = _granted_cores()
    has_whole_machine = len(cores) == os.cpu_count() and {*names} <= {*visible.machines}
    among = visible.machines if has_whole_machine else visible.names
    size = max(1, len(cores) // len(among))
    places = {(among.index(name) * size + n) % len(cores) for name in names for n in range(size)}
    return [cores[place] for place in sorted(places)]


def _granted_cores() -> list[int]:
    """The hardware threads of one core are neighbours."""
    return sorted(hardware.usable_cores(), key=lambda core: (_first_sibling(core), core))


@functools.cache
def _first_sibling(core: int) -> int:
    with suppress(OSError):
        listing = Path(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list")
        return int(re.split(r"\D", listing.read_text())[0])
    return core
