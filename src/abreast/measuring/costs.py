"""What launching a case should cost, and repeating it gain, going by its latest launches."""

from collections import defaultdict
from collections.abc import Collection

from abreast.measuring.journal import Round

# A harness overshoots the length it is asked for, after trial runs to find its iteration count.
_OVERSHOOT = 1.6
_LENGTHS_OF_A_SLOW_SET_UP = 4


class Costs:
    def __init__(self, startup: float) -> None:
        self.startup = startup
        """The seconds of a launch before any case."""
        self.spent: defaultdict[str, float] = defaultdict(float)
        """By case: its part of all launches so far."""
        self.scatter: dict[str, float] = {}
        """By case: how much its repetitions differ within a launch, as a log change."""
        self._overheads: dict[str, float] = {}
        self._startup_shares: dict[str, float] = {}
        self._repetitions: dict[str, int] = {}
        self._rates: defaultdict[str, dict[str, float]] = defaultdict(dict)
        """By case and side: the iterations for each second of the warm-up's length."""
        self._slow_to_set_up: set[str] = set()

    def repetition(self, case: str, case_seconds: float) -> float:
        return self._overheads.get(case, 0) + _OVERSHOOT * case_seconds

    def pair(self, case: str, case_seconds: float) -> float:
        """The case's part of two launches like its latest, but of one repetition."""
        return 2 * (self._startup_shares.get(case, 0) + self.repetition(case, case_seconds))

    def coming_pair(self, case: str, case_seconds: float, open_cases: int) -> float:
        """With its repetitions, and with fewer cases left to share the start-up."""
        startup = max(self._startup_shares.get(case, 0), self.startup / open_cases)
        return 2 * (startup + self._repetitions.get(case, 1) * self.repetition(case, case_seconds))

    def iterations(self, case: str, case_seconds: float) -> int | None:
        """To ask of both sides, where each of the harness's trial runs would repeat a set-up."""
        rate = min(self._rates[case].values(), default=0) if case in self._slow_to_set_up else 0
        return max(1, round(rate * case_seconds)) if rate and case_seconds else None

    def learn_rate(self, case: str, side: str, rate: float) -> None:
        self._rates[case][side] = rate

    def learn_scatter(self, case: str, scatter: float) -> None:
        self.scatter[case] = 0.75 * self.scatter.get(case, scatter) + 0.25 * scatter

    def learn(self, record: Round, cases: Collection[str], sharers: int) -> None:
        """`sharers` is how many cases divide a launch's time among them."""
        total = sum(launch.seconds for launch in record.launches)
        each = total / len(record.launches) / sharers
        startup = min(each, self.startup / sharers)
        overhead = (each - startup) / record.repetitions - _OVERSHOOT * record.case_seconds
        if record.warm_up and overhead > _LENGTHS_OF_A_SLOW_SET_UP * record.case_seconds:
            self._slow_to_set_up.update(cases)
        self._overheads |= dict.fromkeys(cases, max(0, overhead))
        self._startup_shares |= dict.fromkeys(cases, startup)
        self._repetitions |= dict.fromkeys(cases, record.repetitions)
        for case in cases:
            self.spent[case] += total / sharers
