"""Rates and times with their 95% confidence bounds, in Markdown tables."""

import math
import statistics
from collections.abc import Iterable, Sequence

_Z = 1.96


def rate(hits: int, count: int) -> str:
    """With Wilson's interval."""
    centre = (hits + _Z**2 / 2) / (count + _Z**2)
    half = _Z * math.sqrt(hits * (count - hits) / count + _Z**2 / 4) / (count + _Z**2)
    return f"{hits / count:.1%} [{100 * abs(centre - half):.1f}, {100 * (centre + half):.1f}]"


def share(flags: Iterable[bool]) -> str:
    known = list(flags)
    return rate(sum(known), len(known))


def mean_seconds(seconds: Sequence[float]) -> str:
    error = _Z * statistics.stdev(seconds) / math.sqrt(len(seconds))
    return f"{statistics.fmean(seconds):.2f} ± {error:.2f} s"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
