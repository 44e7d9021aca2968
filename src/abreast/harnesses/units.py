"""Brings values to base units, so that a change of prefix is not a change of value."""

import functools
import re
from dataclasses import dataclass

from abreast.verdicts.table import TIME, VALUE

_SECONDS = {
    name: seconds
    for seconds, names in {
        1e-12: "ps picosecond",
        1e-9: "ns nsec nanosecond",
        1e-6: "us \N{MICRO SIGN}s \N{GREEK SMALL LETTER MU}s usec microsecond",
        1e-3: "ms msec millisecond",
        1.0: "s sec second",
        60.0: "min minute",
        3600.0: "h hour",
    }.items()
    for name in names.split()
}
_PREFIXES = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15} | {
    f"{letter}i": 1024**power for power, letter in enumerate("KMGT", 1)
}
_QUANTITY = re.compile(r"([KMGT]i|[kKMGTP]?)(B|Hz|bps|(?i:flops?|ops?|elems?|items?|req))")
_RATE_WORD = re.compile(r"(?i)[kmgtp]?(hz|flops|iops|[bfqrt]ps)")
_COST_WORD = re.compile(
    r"(?i)(\w*bytes?|b|cycles?|ticks?|instructions?|allocs?|allocations?|misses|faults|j|joules?)"
)


@dataclass(frozen=True)
class Unit:
    metric: str
    name: str
    factor: float
    direction: str | None
    """Known for times and rates."""


@functools.lru_cache(maxsize=1000)
def base_unit(typed: str) -> Unit:
    amount, _, per = (part.strip() for part in typed.replace(" per ", "/").partition("/"))
    if seconds := _seconds(amount):
        return Unit(TIME, "s", seconds, "lower")
    factor, amount = 1.0, re.sub(r"(?i)^bytes?$", "B", amount)
    if quantity := _QUANTITY.fullmatch(amount):
        factor, amount = _PREFIXES[quantity[1]], quantity[2]
    if seconds := _seconds(per):
        return Unit(VALUE, f"{amount}/s", factor / seconds, "higher")
    name = f"{amount}/{per}" if per else amount
    return Unit(VALUE, name, factor, "higher" if _RATE_WORD.fullmatch(name) else None)


def usual_direction(unit: str) -> str | None:
    """For when nobody said which is better: bytes, cycles and the like are costs."""
    amount, _, per = unit.partition("/")
    is_rate = re.fullmatch(r"(?i)cycles?|ticks?|clock|j|joule|w|watt", per)
    return "lower" if _COST_WORD.fullmatch(amount) and not is_rate else None


def _seconds(word: str) -> float | None:
    word = word.lower()
    return _SECONDS.get(word) or (
        _SECONDS.get(word[:-1]) if re.fullmatch(r"\w{3,}s", word) else None
    )
