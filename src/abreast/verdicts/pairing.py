"""Joins the readings of one case and metric into pairs."""

from collections import defaultdict

from abreast.verdicts.sample import Pair
from abreast.verdicts.table import BASELINE, Row


class Pairing:
    def __init__(self) -> None:
        self.pairs: defaultdict[float, list[Pair]] = defaultdict(list)
        """By launch length, with the warm-ups."""
        self.halves: dict[int, Row] = {}
        """Those that wait for the other side."""

    def add(self, row: Row) -> Pair | None:
        """Returns the pair that the row completes."""
        key = -row.job if row.pair is None else row.pair
        half, seconds = self.halves.pop(key, None), row.pace.case_seconds
        if half is None or half.side == row.side or half.pace.case_seconds != seconds:
            self.halves[key] = row
            return None
        first, second = (half, row) if half.side == BASELINE else (row, half)
        pair = Pair(first.reading.value or 0.0, second.reading.value or 0.0, row.pace.shuffled)
        self.pairs[seconds].append(pair)
        return pair
