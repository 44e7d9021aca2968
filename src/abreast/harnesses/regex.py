"""A home-made program that prints its own numbers."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from abreast.harnesses.content import ONLY_FILE, Content, Output, OutputError, read_files
from abreast.harnesses.format import measured
from abreast.harnesses.harness import Harness, Remains
from abreast.harnesses.units import base_unit
from abreast.verdicts.table import Reading

if TYPE_CHECKING:
    from abreast.config.model import Benchmark

LONE_CASE = "result"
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
        """Only the lines that match, since a program may print far more."""
        sources = {
            str(p): p for p in (remains.output, remains.stdout, remains.stderr) if p.is_file()
        }
        printed = Content(read_files(sources))
        for text in (printed.part(name).text for name in sources):
            spans = {_whole_lines(match) for _, match in self._matches(text)}
            if spans:
                return {ONLY_FILE: "".join(_joined(text, sorted(spans))).encode()}
        return {}

    def readings(self, content: Content) -> Iterator[Reading]:
        for name, match in self._matches(content.text):
            groups = {key: (found or "").strip() for key, found in match.groupdict().items()}
            unit = base_unit(groups.get("unit") or self.unit or "")
            value = _number(match["value" if "value" in groups else _plain_group(match.re)] or "")
            case = groups.get("name") or name
            yield measured(case, unit.metric, unit.name, value * unit.factor, unit.direction)

    def _matches(self, text: str) -> Iterator[tuple[str, re.Match[str]]]:
        for name, pattern in self.patterns.items():
            for match in re.finditer(pattern, text, re.MULTILINE):
                yield name, match


def check_pattern(pattern: str, unit: str | None) -> None:
    """Raises ValueError with the next step."""
    compiled = re.compile(pattern)
    if "value" not in compiled.groupindex and compiled.groups - len(compiled.groupindex) != 1:
        raise ValueError("it needs one group around the number, like 'took ([0-9.]+) ms'.")
    if "unit" not in compiled.groupindex and unit is None:
        raise ValueError("the unit is unknown. Give a 'unit', or a group like (?P<unit>\\w+).")


def _plain_group(pattern: re.Pattern[str]) -> int:
    return next(n for n in range(1, pattern.groups + 1) if n not in pattern.groupindex.values())


def _whole_lines(match: re.Match[str]) -> tuple[int, int]:
    text = match.string
    end = text.find("\n", max(match.start(), match.end() - 1))
    return text.rfind("\n", 0, match.start()) + 1, len(text) if end < 0 else end + 1


def _joined(text: str, spans: list[tuple[int, int]]) -> Iterator[str]:
    done = 0
    for start, end in spans:
        yield text[max(start, done) : end]
        done = max(done, end)


def _number(printed: str) -> float:
    printed = printed.strip()
    try:
        return float(printed.replace(",", "") if _GROUPED.fullmatch(printed) else printed)
    except ValueError:
        raise OutputError(
            f"has '{printed[:40]}' where the pattern expects a number. "
            "Correct the pattern, or print it with a decimal point and no separators"
        ) from None
