"""What a harness must know: how to list, filter, launch and read."""

import itertools
import json
import math
import os
import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from abreast.verdicts.sample import log_change, middle
from abreast.verdicts.table import Reading

MAX_OUTPUT_BYTES = 64 * 2**20
_DEEPEST_NESTING = 20  # Regex libraries limit it.
_STRING_OR_NON_FINITE = re.compile(rb'"(?:[^"\\]|\\.)*+"?|-?\b(inf|nan|NaN)\b', re.DOTALL)

Output = Mapping[str, bytes]
"""What a launch wrote, by file name."""


class OutputError(Exception):
    """The output cannot be read; the message completes "the output ..."."""


@dataclass(frozen=True)
class Request:
    output: Path
    case_seconds: float
    """About how long to measure each case, once; 0 leaves the length to the user's flags."""
    cases: Sequence[str] | None
    """None for all."""
    words: Sequence[str] = ()
    """The user's own command, whose flags a harness should respect."""
    repetitions: int = 1

    def has_flag(self, flag: str) -> bool:
        return _has_flag(self.words, flag)


@dataclass(frozen=True)
class Invocation:
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)


Ask = Callable[[Invocation], str]
"""Runs the benchmark with these additions, and returns its standard output."""


class Harness(ABC):
    name: str
    case_seconds = 0.016
    """The length of a long launch on a CPU; 0 if the program sets its own."""
    length_flag = ""
    """By which a user takes the length into their own hands."""
    can_select = True
    """If not, there is no listing either, and each launch runs all cases."""

    def takes_length(self, words: Sequence[str]) -> bool:
        return bool(self.case_seconds) and not _has_flag(words, self.length_flag)

    def list_cases(self, ask: Ask, request: Request) -> list[str]:
        return []

    def invocation(self, request: Request) -> Invocation:
        return Invocation()

    def files(self, output: Path) -> dict[str, Path]:
        """The files to keep of what a launch left at `output`."""
        return {"output": output} if output.is_file() else {}

    def collect(self, output: Path) -> Output:
        files = self.files(output)
        if sum(path.stat().st_size for path in files.values()) > MAX_OUTPUT_BYTES:
            raise OutputError(f"is larger than {MAX_OUTPUT_BYTES >> 20} MiB. Report fewer cases")
        return {name: path.read_bytes() for name, path in files.items()}

    @abstractmethod
    def recognises(self, output: Output) -> bool: ...

    @abstractmethod
    def readings(self, output: Output) -> Iterable[Reading]:
        """One for each repetition. May raise whatever a wrong shape of data causes."""

    def read(self, output: Output, *, takes_best: bool = False) -> list[Reading]:
        """One reading for each case and metric: the median of its repetitions, or their best."""
        if not any(content.strip() for content in output.values()):
            raise OutputError(
                "is empty or missing. The command must write its results to ${output}"
            )
        try:
            readings = _merge_repetitions(self.readings(output), takes_best)
        except KeyError as error:
            raise OutputError(
                f"has an entry without {error}, which harness {self.name} needs"
            ) from None
        except (TypeError, ValueError, AttributeError, OverflowError) as error:
            raise OutputError(f"does not suit harness {self.name}: {error}") from None
        if not readings:
            raise OutputError("holds no case")
        return readings


def load_json(content: bytes) -> Any:
    if not content.strip():
        raise OutputError("is empty")
    try:
        try:
            return json.loads(content)
        except json.JSONDecodeError:
            # C and C++ print inf and nan bare.
            return json.loads(
                _STRING_OR_NON_FINITE.sub(lambda m: b"NaN" if m[1] else m[0], content)
            )
    except json.JSONDecodeError as error:
        is_cut = error.pos >= len(error.doc.rstrip()) or not error.doc.rstrip().endswith(("]", "}"))
        advice = (
            "It may have been cut short"
            if is_cut
            else "Remove comments, stray commas and other text"
        )
        raise OutputError(f"is not JSON (line {error.lineno}: {error.msg}). {advice}") from None
    except (ValueError, RecursionError) as error:
        raise OutputError(f"is not readable JSON: {error}") from None


def text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected text, not {str(value)[:40]}")
    return value if value.isascii() else value.encode(errors="replace").decode()


def measured(case: str, metric: str, unit: str, value: float, direction: str | None) -> Reading:
    if math.isfinite(value):
        return Reading(case, metric, unit, value, direction)
    return Reading(
        case, metric, unit, None, direction, "unavailable", "the value is not a finite number"
    )


def numbered(names: Iterable[str]) -> list[str]:
    """Tells cases of one name apart, as `name`, `name #2`, ..."""
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return unique


def exact_pattern(cases: Iterable[str]) -> str:
    """Matches just these cases, in both POSIX's and Rust's regular expressions."""
    names = dict.fromkeys(name for case in cases for name in (case, re.sub(r" #\d+$", "", case)))
    return f"^{_any_of(sorted(names), _DEEPEST_NESTING)}$"


def _any_of(names: list[str], depth: int) -> str:
    """Spells common beginnings once, since a harness tries each branch on each of its cases."""
    prefix = os.path.commonprefix(names)  # noqa: RUF071 (these are no paths)
    rests = [name[len(prefix) :] for name in names if name != prefix]
    if not rests:
        return escape(prefix)
    groups = (list(group) for _, group in itertools.groupby(rests, key=lambda rest: rest[0]))
    branches = (_any_of(group, depth - 1) for group in groups) if depth else map(escape, rests)
    return f"{escape(prefix)}({'|'.join(branches)}){'?' if prefix in names else ''}"


def escape(name: str) -> str:
    # POSIX allows no backslash before ] or }, and Rust none before < or >.
    return re.sub(r"[\\.^$*+?()\[{|]", r"\\\g<0>", name)


def _has_flag(words: Sequence[str], flag: str) -> bool:
    return any(word.partition("=")[0] == flag for word in words)


def _merge_repetitions(readings: Iterable[Reading], takes_best: bool) -> list[Reading]:
    groups: defaultdict[tuple[str, str], list[Reading]] = defaultdict(list)
    for reading in readings:
        groups[reading.case, reading.metric].append(reading)
    return [
        group[0] if len(group) == 1 else _merged(group, takes_best) for group in groups.values()
    ]


def _merged(group: list[Reading], takes_best: bool) -> Reading:
    first = group[0]
    if problem := next((reading for reading in group if reading.status != "ok"), None):
        return problem
    if len({reading.unit for reading in group}) > 1:
        return replace(first, value=None, status="failed", note="one name has several units")
    values = [reading.value for reading in group if reading.value is not None]
    if not (takes_best and first.direction):
        return replace(first, value=middle(sorted(values)))
    best = min(values) if first.direction == "lower" else max(values)
    return replace(first, value=best, scatter=abs(log_change(best, sum(values) / len(values))))
