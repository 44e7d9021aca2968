"""Gives the launches of a round the same conditions, and the next round different ones."""

import random
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Protocol

from abreast.machines import seating
from abreast.machines.seating import Seat
from abreast.measuring.journal import Launch
from abreast.measuring.launcher import Launcher, Order
from abreast.measuring.placement import Placement
from abreast.measuring.watch import GpuWatch
from abreast.verdicts.table import SIDES

_PAGE_BYTES = 4096
_MOST_PAGES = 2**14


class Stage(Protocol):
    """What the loop needs of the world."""

    @property
    def sides(self) -> list[str]:
        """Those that can be launched."""

    @property
    def takes_length(self) -> bool:
        """Abreast may set how long a launch is."""

    def play(self, orders: Sequence[Order], *, one_core: bool) -> list[Launch]:
        """Makes these launches of one program back to back."""


class LiveStage:
    def __init__(
        self, launchers: Mapping[str, Mapping[str, Launcher]], watch: GpuWatch | None = None
    ) -> None:
        """`launchers` is by program, then by side."""
        self._launchers, self._watch = launchers, watch or GpuWatch()
        self.sides = [side for side in SIDES if any(side in own for own in launchers.values())]
        self.takes_length = all(
            one.harness.takes_length(one.command.words)
            for own in launchers.values()
            for one in own.values()
        )
        self._random = random.SystemRandom()
        self._placements: dict[str, Placement] = {}

    def play(self, orders: Sequence[Order], *, one_core: bool) -> list[Launch]:
        # An earlier job's survey may have found a program that this one did not.
        launchers = self._launchers.get(orders[0].program, {}) if orders else {}
        if not (orders := [order for order in orders if order.side in launchers]):
            return []
        if (program := orders[0].program) not in self._placements:
            binaries = {side: one.binaries for side, one in launchers.items()}
            self._placements[program] = Placement(binaries)
        # The side that is launched first is placed first, so one coin decides both.
        self._placements[program].renew(
            list(dict.fromkeys([*(o.side for o in orders), *self.sides]))
        )
        # The block compares each launch with all others, so there the system's own shuffle serves.
        is_pair = not any(order.pace.shuffled for order in orders)
        seat = Seat(
            seating.current_core() if one_core else None,
            fixed_addresses=is_pair,
            # This raises the stack limit, from which threads would take the size of theirs.
            library_pages=self._random.randrange(_MOST_PAGES) if is_pair and one_core else None,
        )
        # Arguments and variables lie at the top of the stack, so their size decides its address.
        longest = max(launchers[o.side].stack_bytes(o) for o in orders)
        stack_bytes = longest + self._random.randrange(_PAGE_BYTES)
        return [
            self._watch.during(partial(launchers[o.side].launch, o, seat, stack_bytes))
            for o in orders
        ]
