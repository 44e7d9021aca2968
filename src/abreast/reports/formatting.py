"""Numbers and names as people read them."""

import math
import re
from collections.abc import Sequence

_TIME_UNITS = ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"), (1e-12, "ps"))
_PREFIXES = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (1.0, ""))
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


def quantities(values: tuple[float | None, ...], unit: str) -> list[str]:
    """All in one unit, so that they can be compared at a glance."""
    smallest = min((float(f"{abs(value):.3g}") for value in values if value), default=1)
    scales = _TIME_UNITS if unit == "s" else _prefixed(unit)
    scale, name = next((pair for pair in scales if smallest >= pair[0]), scales[-1])
    return ["" if value is None else f"{_digits(value / scale)} {name}".strip() for value in values]


def percent(change: float | None, decimals: int = 1) -> str:
    if change is None:
        return ""
    return f"{change:+,.0%}" if abs(change) >= 0.9995 else f"{change:+z.{decimals}%}"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.2g} s" if seconds >= 0.1 else f"{seconds:.2f} s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def budget(seconds: float) -> str:
    """Rounded up, and spelled as a config takes it."""
    if seconds <= 120:
        return f"{math.ceil(seconds)}s"
    return f"{math.ceil(seconds / 60)}m" if seconds <= 7200 else f"{math.ceil(seconds / 3600)}h"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def few(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def printable(text: str) -> str:
    """On one line, with control characters spelled out so that none can steer a terminal."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def log_lines(log: str, most: int) -> list[str]:
    lines = _TERMINAL_COLOUR.sub("", log).expandtabs().strip("\n").splitlines()
    return [printable(line) for line in lines[-most:]]


def _prefixed(unit: str) -> tuple[tuple[float, str], ...]:
    joiner = "" if unit in ("B", "B/s", "Hz") else " "
    return tuple((scale, f"{prefix}{joiner}{unit}".strip()) for scale, prefix in _PREFIXES)


def _digits(value: float) -> str:
    rounded = float(f"{value:.3g}")
    if not 0.01 <= abs(rounded) < 1e9:
        return f"{value:.3g}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(rounded))))}f}"
