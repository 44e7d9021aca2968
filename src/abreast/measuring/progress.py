"""How far a series is, and how long the rest should take."""

import math
from dataclasses import dataclass

from abreast.measuring.series import Series


@dataclass(frozen=True)
class Progress:
    cases: int
    settled: int
    seconds_left: float | None
    """An estimate, once there is one."""
    budget_left: float


def seconds_to_decide(series: Series) -> dict[str, float]:
    """For each open case, the time that should decide it; infinite if none is in sight."""
    return {
        case: pairs
        * series.costs.coming_pair(case, track.wish.case_seconds or 0, len(series.open_tracks))
        if (pairs := track.pairs_missing())
        else math.inf
        for case, track in series.open_tracks.items()
    }


def budget_to_decide(series: Series) -> float | None:
    """About the budget that would decide the open cases for which a decision is in sight."""
    needs = {case: s for case, s in seconds_to_decide(series).items() if math.isfinite(s)}
    return series.spent + series.cost(needs) if needs else None


def forecast(series: Series) -> Progress:
    needs = seconds_to_decide(series)
    budget_left = max(0, series.task.budget - series.spent)
    is_warming_up = len(series.ledger.cases) < len(series.selected)
    return Progress(
        cases=len(series.selected),
        settled=len(series.ledger.cases) - len(needs),
        seconds_left=None if is_warming_up else min(series.cost(needs), budget_left),
        budget_left=budget_left,
    )
