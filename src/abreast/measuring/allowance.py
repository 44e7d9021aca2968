"""Stops a job between two rounds, before its time or the GPUs' is up."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from abreast.measuring.journal import Launch
from abreast.measuring.launcher import Order
from abreast.measuring.stage import Stage

_ROOM_FOR_A_SLOWER_ROUND = 1.5
ROUNDS_TO_BEGIN = 1 + _ROOM_FOR_A_SLOWER_ROUND
"""A warm-up and a pair."""


class OutOfTimeError(Exception):
    """The series stays open, and another job can continue it."""


class OutOfBudgetError(OutOfTimeError):
    """No job of this run can."""


class Purse(Protocol):
    """Seconds that several jobs draw on."""

    def draw(self, seconds: float) -> float:
        """At least these, or none."""

    def settle(self, seconds: float) -> None:
        """Those used beyond what was drawn; negative for what is left over."""


class Allowance:
    def __init__(
        self, deadline: float = math.inf, purse: Purse | None = None, known_round: float = 0
    ) -> None:
        """`deadline` is by the monotonic clock, and `known_round` an earlier job's longest."""
        self._deadline, self._purse = deadline, purse
        self._paid_until = time.monotonic()
        self._known_round = known_round
        self.longest = 0.0

    def __enter__(self) -> "Allowance":
        return self

    def __exit__(self, *_: object) -> None:
        if self._purse:
            self._purse.settle(time.monotonic() - self._paid_until)

    @contextmanager
    def round(self) -> Iterator[None]:
        started = time.monotonic()
        coming = _ROOM_FOR_A_SLOWER_ROUND * self.longest or ROUNDS_TO_BEGIN * self._known_round
        ends = started + coming
        if self._purse and ends > self._paid_until:
            if not (drawn := self._purse.draw(ends - self._paid_until)):
                raise OutOfBudgetError
            self._paid_until += drawn
        if ends > self._deadline:
            raise OutOfTimeError
        yield
        self.longest = max(self.longest, time.monotonic() - started)


class LimitedStage:
    def __init__(self, stage: Stage, allowance: Allowance) -> None:
        self._stage, self._allowance = stage, allowance
        self.sides, self.takes_length = stage.sides, stage.takes_length

    def play(self, orders: Sequence[Order], *, one_core: bool) -> list[Launch]:
        with self._allowance.round():
            return self._stage.play(orders, one_core=one_core)
