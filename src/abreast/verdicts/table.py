"""The one table that every harness reduces to."""

from dataclasses import dataclass

BASELINE, CANDIDATE = SIDES = ("baseline", "candidate")
TIME, VALUE = JUDGED_METRICS = ("time", "value")
"""A case's headline: its time or, for a result that is not a time, its value."""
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


@dataclass(slots=True)
class Row:
    job: int
    """Counts the jobs that added to the series."""
    launch: int | None
    pair: int | None
    """Shared by two launches made back to back. None for a warm-up, which is no evidence."""
    side: str
    reading: Reading
