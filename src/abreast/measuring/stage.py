"""Gives the launches of a round the same conditions, and the next round different ones."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from abreast.machines import seating
from abreast.machines.seating import Seat
from abreast.measuring.journal import Launch
from abreast.measuring.launcher import Launcher, Order
from abreast.measuring.placement import Placement, own_binaries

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
        """Makes these launches back to back."""


class LiveStage:
    def __init__(self, launchers: dict[str, Launcher], builds: Mapping[str, Path]) -> None:
        self._launchers = launchers
        self.sides = list(launchers)
        self.takes_length = all(
            one.harness.takes_length(one.command.words) for one in launchers.values()
        )
        self._random = random.SystemRandom()
        self._placement = Placement(
            {side: own_binaries(one.command, builds[side]) for side, one in launchers.items()}
        )

    def play(self, orders: Sequence[Order], *, one_core: bool) -> list[Launch]:
        # The side that is launched first is placed first, so one coin decides both.
        self._placement.renew(list(dict.fromkeys([*(o.side for o in orders), *self.sides])))
        # The block compares each launch with all others, so there the system's own shuffle serves.
        is_pair = not any(order.pace.shuffled for order in orders)
        seat = Seat(
            seating.current_core() if one_core else None,
            fixed_addresses=is_pair,
            # This raises the stack limit, from which threads would take the size of theirs.
            library_pages=self._random.randrange(_MOST_PAGES) if is_pair and one_core else None,
        )
        # Arguments and variables lie at the top of the stack, so their size decides its address.
        longest = max((self._launchers[o.side].stack_bytes(o) for o in orders), default=0)
        stack_bytes = longest + self._random.randrange(_PAGE_BYTES)
        return [self._launchers[o.side].launch(o, seat, stack_bytes) for o in orders]
