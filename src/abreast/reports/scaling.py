"""Finds the cases that differ only in a size, and so make a curve."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from abreast.results.comparison import CaseResult
from abreast.verdicts.table import labelled

# Digits within a word, as in I32 or sha256, are no size.
_SIZE = re.compile(
    r"(?<![A-Za-z0-9.^])(\d{1,15}(?:\.\d+)?)(?:\^(\d{1,2})|([kKMG])(i?)B?)?(?![\w^]|\.\d)"
)
_LEAST_POINTS = 3


@dataclass(frozen=True)
class Curve:
    name: str
    sizes: list[float]
    cases: list[int]
    """Their indices, by ascending size."""


def curves(cases: Sequence[CaseResult]) -> list[Curve]:
    """In the order of their first cases."""
    families: defaultdict[tuple[str, ...], dict[float, int]] = defaultdict(dict)
    for index, case in enumerate(cases):
        if case.baseline is None and case.candidate is None:
            continue
        variant = "" if case.variant == "default" else case.variant
        name = "/".join(filter(None, [case.benchmark, variant, case.case]))
        for found in _SIZE.finditer(name):
            family = labelled(f"{name[: found.start()]}N{name[found.end() :]}", case.metric)
            families[case.platform, family, case.unit][_size(found)] = index
    has_platforms = len({case.platform for case in cases}) > 1
    return [
        Curve(
            f"{platform}/{name}" if has_platforms else name,
            sorted(own),
            [own[s] for s in sorted(own)],
        )
        for (platform, name, _), own in families.items()
        if len(own) >= _LEAST_POINTS
    ]


def _size(found: re.Match[str]) -> float:
    number, exponent, prefix, binary = found.groups()
    factor = (1024 if binary else 1000) ** ("KMG".index(prefix.upper()) + 1) if prefix else 1
    return float(min(float(number), 1000 if exponent else 1e15) ** int(exponent or 1) * factor)
