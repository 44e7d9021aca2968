"""The one table that every harness reduces to."""

from dataclasses import dataclass
from typing import NamedTuple

BASELINE, CANDIDATE = SIDES = ("baseline", "candidate")
TIME, VALUE = HEADLINES = ("time", "value")
"""A case's headline: its time or, for a result that is not a time, its value."""
CPU_TIME = "cpu_time"
PEAK_MEMORY = "peak_memory"
"""The one metric that Abreast measures itself."""
EVERY_CASE = "*"
"""The case of a failure that struck before any case was known."""


# Not frozen, which would triple the cost of making one: there is one for each case of each launch.
@dataclass(slots=True)
class Reading:
    """What one launch says of one case and metric."""

    case: str
    metric: str
    unit: str
    value: float | None
    direction: str | None
    """Which is better, `lower` or `higher`, if that is known."""
    status: str = "ok"
    """Or `failed`, `skipped`, or `unavailable` for a value that is not finite."""
    note: str = ""
    scatter: float = 0
    """Where the value is the best of several repetitions, how far their mean lies from it."""
    short: str = ""
    """The case's name without what only tells it from others, such as its package."""
    iterations: int = 0
    """How many were timed, if the program could also be told that number."""


@dataclass(frozen=True)
class Failure:
    side: str
    reason: str
    log: str


class Pace(NamedTuple):
    """How a launch was made."""

    case_seconds: float = 0
    """About how long one repetition of a case was to take; 0 where the program decides."""
    repetitions: int = 1
    shuffled: bool = False
    """It belongs to a case's shuffled block."""


UNPACED = Pace()


@dataclass(slots=True)
class Row:
    job: int
    """Counts the jobs that added to the series."""
    launch: int | None
    pair: int | None
    """Shared by one launch of each side. None for a warm-up, which is no evidence."""
    side: str
    reading: Reading
    pace: Pace = UNPACED


def judged_as(metric: str) -> str:
    """A case has one headline, and one rule for it."""
    return TIME if metric in HEADLINES else metric


def labelled(name: str, metric: str) -> str:
    return name if metric in HEADLINES else f"{name} [{metric}]"
