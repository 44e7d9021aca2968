"""Finds where a series of one value for each commit moves to another level."""

import itertools
import math
from dataclasses import dataclass
from statistics import median

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Values = NDArray[np.float64]
_SMALLEST_STEP = 0.025
_WANDERINGS_IN_A_STEP = 2.5
_WINDOW = 5
_LEAST_POINTS = 3
_LASTING_POINTS = 8
"""A busy spell of the machine seldom lasts this long."""
_LONG_SERIES = 30
_REACH = 40


@dataclass(frozen=True)
class Step:
    at: int
    """The first point of the new level."""
    before: float
    after: float

    @property
    def change(self) -> float:
        return (self.after - self.before) / abs(self.before) if self.before else math.inf


def find(values: Values, shortest_level: int = _LASTING_POINTS) -> list[Step]:
    if len(values) < 2 * _LEAST_POINTS:
        return []
    levels = _levels(values)
    least = _least_step(levels)
    # A running median keeps a step where it is, and drops a lone slow run.
    padded = np.pad(levels, _WINDOW // 2, mode="reflect")
    smooth = np.median(sliding_window_view(padded, _WINDOW), axis=1)
    if np.ptp(smooth) < least:
        return []
    import ruptures  # Slow to load.

    noise = max(float(np.median(np.abs(np.diff(levels)))), _SMALLEST_STEP / 16)
    search = ruptures.KernelCPD(kernel="linear", min_size=_LEAST_POINTS)
    ends = search.fit_predict((smooth - smooth.mean()) / noise, pen=4 * math.log(len(levels)))
    shortest = shortest_level if len(values) >= _LONG_SERIES else _LEAST_POINTS
    bounds = _pruned(levels, [0, *map(int, ends)], least, shortest)
    medians = [float(np.median(values[start:end])) for start, end in itertools.pairwise(bounds)]
    return [Step(at, *medians[n : n + 2]) for n, at in enumerate(bounds[1:-1])]


def suspects(values: Values) -> list[Step]:
    """With brief levels and the latest jumps, which a comparison can settle at once."""
    steps, levels = find(values, _LEAST_POINTS), _levels(values)
    is_young = len(values) < _LASTING_POINTS
    least = _SMALLEST_STEP if is_young else _least_step(levels)
    for at in range(1 if is_young else len(values) - _LEAST_POINTS + 1, len(values)):
        if abs(levels[at] - levels[at - 1]) > least and all(step.at != at for step in steps):
            steps.append(Step(at, float(values[at - 1]), float(values[at])))
    return steps


def _levels(values: Values) -> Values:
    """On a scale where a difference is a relative change."""
    if (values > 0).all():
        return np.log(values)
    return values / (np.abs(values).max() or 1)


def _least_step(levels: Values, quantile: float = 0.65) -> float:
    """By how far the series wanders in a few points, which its few true steps hardly sway."""
    lag = 3 if len(levels) >= _LONG_SERIES else 1
    moves = np.sort(np.abs(levels[lag:] - levels[:-lag]))
    return max(_SMALLEST_STEP, _WANDERINGS_IN_A_STEP * float(moves[int(quantile * len(moves))]))


def _pruned(levels: Values, bounds: list[int], least: float, shortest: int) -> list[int]:
    """Joins the levels that the machine's own wandering could explain, the most alike first."""

    def size(index: int) -> float:
        """As a multiple of the least that counts there."""
        start, at, end = bounds[index : index + 3]
        sides = (levels[max(start, at - _REACH) : at], levels[at : min(end, at + _REACH)])
        before, after = (side.tolist() for side in sides)
        # A busy machine is noisier than a quiet one, and now and then as quick.
        shifts = (
            median(after) - median(before),
            median(after[:_WINDOW]) - median(before[-_WINDOW:]),
            sorted(after)[len(after) // 8] - sorted(before)[len(before) // 8],
        )
        return max(0, min(shifts), -max(shifts)) / max(least, *(_least_step(s, 0.5) for s in sides))

    sizes = [size(index) for index in range(len(bounds) - 2)]
    while sizes:
        lengths = [end - start for start, end in itertools.pairwise(bounds[:-1])]
        if min(sizes) < 1:
            gone = sizes.index(min(sizes))
        elif min(lengths) < shortest:  # The last level may still grow.
            brief = lengths.index(min(lengths))
            gone = min(max(0, brief - 1), brief, key=sizes.__getitem__)
        else:
            break
        del sizes[gone], bounds[gone + 1]
        for index in range(max(0, gone - 1), min(gone + 1, len(sizes))):
            sizes[index] = size(index)
    return bounds
