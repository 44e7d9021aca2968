"""A home-made program that prints its own numbers."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from abreast.harnesses.content import Content, Output, OutputError, read_files
from abreast.harnesses.format import failed, measured
from abreast.harnesses.harness import Harness, Remains
from abreast.harnesses.units import base_unit
from abreast.verdicts.table import Reading

if TYPE_CHECKING:
    from abreast.config.benchmarks import Benchmark

LONE_CASE = "result"
_MATCHES = "matches"
_GROUPED = re.compile(r"[-+]?\d{1,3}(,\d{3})+\.\d*|[-+]?\d{1,3}(,\d{3}){2,}")


@dataclass(frozen=True)
class Regex(Harness):
    patterns: Mapping[str, str] = field(default_factory=dict)
    """By the name of the case, which a group called `name` replaces."""
    unit: str | None = None

    name = "regex"
    can_select = False
    prints_results = True
    when_empty = "'pattern' matches nothing that the command printed"

    def configured(self, settings: "Benchmark") -> "Regex":
        return Regex(settings.pattern, settings.unit)

    def collect(self, remains: Remains) -> Output:
        """Only what matches, since a program may print far more."""
        paths = (remains.output, remains.stdout, remains.stderr)
        printed = Content(read_files({str(path): path for path in paths if path.is_file()}))
        matches = self._matches([printed.part(name).text for name in printed.files])
        return {_MATCHES: json.dumps(matches).encode()} if any(matches.values()) else {}

    def readings(self, content: Content) -> Iterator[Reading]:
        stored = content.files.get(_MATCHES)
        for key, found in (json.loads(stored) if stored else self._matches([content.text])).items():
            if not found and len(self.patterns) > 1:
                yield failed(key, "its pattern matches nothing that the command printed")
            for name, number, typed in found:
                unit = base_unit(typed or self.unit or "")
                value = _number(number) * unit.factor
                yield measured(name or key, unit.metric, unit.name, value, unit.direction)

    def _matches(self, texts: list[str]) -> dict[str, list[list[str]]]:
        """By pattern: each name, number and unit in the first text that has any."""
        return {
            key: next(filter(None, (_found(pattern, text) for text in texts)), [])
            for key, pattern in self.patterns.items()
        }


def check_pattern(pattern: str, unit: str | None) -> None:
    """Raises ValueError with the next step."""
    compiled = re.compile(pattern)
    if "value" not in compiled.groupindex and compiled.groups - len(compiled.groupindex) != 1:
        raise ValueError("it needs one group around the number, like 'took ([0-9.]+) ms'.")
    if "unit" not in compiled.groupindex and unit is None:
        raise ValueError("the unit is unknown. Give a 'unit', or a group like (?P<unit>\\w+).")


def _plain_group(pattern: re.Pattern[str]) -> int:
    return next(n for n in range(1, pattern.groups + 1) if n not in pattern.groupindex.values())


def _found(pattern: str, text: str) -> list[list[str]]:
    compiled = re.compile(pattern, re.MULTILINE)
    named = compiled.groupindex
    groups = (named.get("name"), named.get("value") or _plain_group(compiled), named.get("unit"))
    return [
        [(match[group] or "").strip() if group else "" for group in groups]
        for match in compiled.finditer(text)
    ]


def _number(printed: str) -> float:
    try:
        return float(printed.replace(",", "") if _GROUPED.fullmatch(printed) else printed)
    except ValueError:
        raise OutputError(
            f"has '{printed[:40]}' where the pattern expects a number. "
            "Correct the pattern, or print it with a decimal point and no separators"
        ) from None
