"""Stops a job between two rounds, before its time or the GPUs' is up."""

import math
import time
from collections.abc import Sequence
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
        self._round_started = 0.0
        self.longest = 0.0
        """The round to expect next time; 0 if none was made."""

    def __enter__(self) -> "Allowance":
        return self

    def __exit__(self, *_: object) -> None:
        if self._purse:
            self._purse.settle(time.monotonic() - self._paid_until)

    def begin_round(self) -> None:
        """The slowest cases may be yet to come, so an earlier job's longest round counts too."""
        self._round_started, expected = time.monotonic(), max(self.longest, self._known_round)
        rounds = _ROOM_FOR_A_SLOWER_ROUND if self.longest else ROUNDS_TO_BEGIN
        try:
            self._secure(self._round_started + rounds * expected)
        except OutOfTimeError:
            self.longest = self.longest and expected
            raise

    def end_round(self) -> None:
        self.longest = max(self.longest, time.monotonic() - self._round_started)

    def _secure(self, until: float) -> None:
        if self._purse and until > self._paid_until:
            if not (drawn := self._purse.draw(until - self._paid_until)):
                raise OutOfBudgetError
            self._paid_until += drawn
        if until > self._deadline:
            raise OutOfTimeError


class LimitedStage:
    def __init__(self, stage: Stage, allowance: Allowance) -> None:
        self._stage, self._allowance = stage, allowance
        self.sides, self.takes_length = stage.sides, stage.takes_length

    def play(self, orders: Sequence[Order], *, one_core: bool) -> list[Launch]:
        self._allowance.begin_round()
        launches = self._stage.play(orders, one_core=one_core)
        self._allowance.end_round()
        return launches
