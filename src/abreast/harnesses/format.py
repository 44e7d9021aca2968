"""What reading a format takes: to recognise it, and to turn it into readings."""

import math
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from abreast.discovery import classes_in
from abreast.harnesses.content import Content, OutputError
from abreast.verdicts.sample import log_change, middle
from abreast.verdicts.table import EVERY_CASE, TIME, Reading


class Format(ABC):
    name: str
    rank = 100
    """Lower ranks are recognised first: JSON, so that a large file is not searched for the rest."""
    when_empty = "The command must write its results to ${output}"

    def recognises(self, content: Content) -> bool:
        return False

    @abstractmethod
    def readings(self, content: Content) -> Iterable[Reading]:
        """One for each repetition. May raise whatever a wrong shape of data causes."""

    def hardware(self, content: Content) -> str:
        """What measured, as far as the output tells."""
        return ""

    def read(self, content: Content, *, takes_best: bool = False) -> list[Reading]:
        """One reading for each case and metric: the median of its repetitions, or their best."""
        if content.is_empty:
            raise OutputError(f"is empty or missing. {self.when_empty}")
        with self.expecting_its_shape():
            readings = _merge_repetitions(self.readings(content), takes_best)
        if not readings:
            raise OutputError("holds no case")
        return readings

    @contextmanager
    def expecting_its_shape(self) -> Iterator[None]:
        try:
            yield
        except KeyError as error:
            raise OutputError(f"has an entry without {error}, which {self.name} needs") from None
        except (TypeError, ValueError, AttributeError, ArithmeticError, IndexError) as error:
            raise OutputError(f"does not suit {self.name}: {error}") from None


def formats_in(package: str) -> list[Format]:
    """One of each, in the order of recognition."""
    formats = (kind() for kind in classes_in(package, Format))
    return sorted(formats, key=lambda one: (one.rank, one.name))


def measured(
    case: str, metric: str, unit: str, value: float, direction: str | None, short: str = ""
) -> Reading:
    if math.isfinite(value):
        return Reading(case, metric, unit, value, direction, short=short)
    note = "the value is not a finite number"
    return Reading(case, metric, unit, None, direction, "unavailable", note, short=short)


def timed(case: str, seconds: float, short: str = "") -> Reading:
    return measured(case, TIME, "s", seconds, "lower", short)


def failed(case: str, reason: str, short: str = "") -> Reading:
    return Reading(case, TIME, "s", None, "lower", "failed", reason, short=short)


def skipped(case: str, reason: str, short: str = "") -> Reading:
    return replace(failed(case, reason, short), status="skipped")


def unfinished(last_line: str) -> Reading:
    """For a log whose rows are whole, but whose end is missing."""
    return failed(EVERY_CASE, f"the output ends before {last_line}, so cases may be missing")


def numbered(names: Iterable[str]) -> list[str]:
    """Tells cases of one name apart, as `name`, `name #2`, ..."""
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return unique


def _merge_repetitions(readings: Iterable[Reading], takes_best: bool) -> list[Reading]:
    groups: defaultdict[tuple[str, str], list[Reading]] = defaultdict(list)
    for reading in readings:
        groups[reading.case, reading.metric].append(reading)
    return [
        group[0] if len(group) == 1 else _merged(group, takes_best) for group in groups.values()
    ]


def _merged(group: list[Reading], takes_best: bool) -> Reading:
    first = group[0]
    if problems := [reading for reading in group if reading.status != "ok"]:
        return min(problems, key=lambda reading: reading.status == "skipped")
    if len({reading.unit for reading in group}) > 1:
        return replace(first, value=None, status="failed", note="one name has several units")
    values = [reading.value for reading in group if reading.value is not None]
    if not (takes_best and first.direction):
        return replace(first, value=middle(sorted(values)))
    best = min(values) if first.direction == "lower" else max(values)
    return replace(first, value=best, scatter=abs(log_change(best, sum(values) / len(values))))
