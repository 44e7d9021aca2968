"""What driving a harness takes, beyond reading it: to list, filter and launch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Self

from abreast.harnesses.content import ONLY_FILE, Content, Output, read_files
from abreast.harnesses.format import Format

if TYPE_CHECKING:
    from abreast.config.benchmarks import Benchmark


class ListingError(Exception):
    """A program's cases cannot be known."""

    def __init__(self, reason: str, log: str = "") -> None:
        super().__init__(reason)
        self.log = log


@dataclass(frozen=True)
class Listed:
    """What a listing tells of a case, beyond its name."""

    args: tuple[str, ...] = ()
    """Select it, where its name cannot."""
    seconds: float = 0
    """Of one iteration of all that `args` select, on the slower side."""


@dataclass(frozen=True)
class Request:
    output: Path
    case_seconds: float
    """About how long to measure each case, once; 0 leaves the length to the user's flags."""
    cases: Mapping[str, Listed] | None
    """None for all."""
    words: Sequence[str] = ()
    """The user's own command, whose flags a harness should respect."""
    repetitions: int = 1
    iterations: int | None = None
    """In place of the length, for a harness whose readings have them."""

    def has_flag(self, *flags: str) -> bool:
        return has_flag(self.words, *flags)

    def unless_given(self, defaults: Mapping[str, str | None]) -> list[str]:
        """As `flag=value`, or the bare flag for None."""
        return [
            flag if value is None else f"{flag}={value}"
            for flag, value in defaults.items()
            if not self.has_flag(flag)
        ]


@dataclass(frozen=True)
class Invocation:
    args: list[str] = field(default_factory=list)
    """Follow the user's."""
    env: dict[str, str] = field(default_factory=dict)
    first: list[str] = field(default_factory=list)
    """Go between the command and the user's `args`."""
    keep: Callable[[Sequence[str]], list[str]] = list
    """Of the user's arguments, those to pass on."""
    any_status: bool = False
    """For a listing: the exit status tells nothing."""


@dataclass(frozen=True)
class Remains:
    """What a launch left."""

    output: Path
    stdout: Path
    stderr: Path
    seconds: float


Ask = Callable[[Invocation], str]
"""Runs the benchmark with these additions, and returns its standard output."""


class Harness(Format):
    case_seconds = 0.0
    """The length of a long launch on a CPU; 0 unless the harness can be asked for a time."""
    length_flags: tuple[str, ...] = ()
    """By which a user takes the length into their own hands."""
    can_select = True
    """If not, there is no listing either, and each launch runs all of its program's cases."""
    most_cases = 200
    """That one launch can select."""
    prints_results = False
    """They are on standard output, not in a file."""
    default_command: str | None = None
    cpp_sign: str | None = None
    """A regular expression by which `abreast init` knows its benchmarks' C++ source."""
    rust_sign: str | None = None

    def configured(self, settings: "Benchmark") -> Self:
        return self

    def takes_length(self, words: Sequence[str]) -> bool:
        return bool(self.case_seconds) and not has_flag(words, *self.length_flags)

    def suite(self, program: Path, args: Sequence[str]) -> dict[str, list[str]] | None:
        """Where the program only starts others: their commands, by name."""
        return None

    def program_name(self, file_name: str, words: Sequence[str]) -> str | None:
        """For an executable that a glob found; None leaves it out."""
        return file_name

    def targets(self, args: Sequence[str]) -> list[str]:
        """Regular expressions for the CMake targets that these arguments select, if it knows."""
        return []

    def bench_command(self, bench: Path, env: Mapping[str, str]) -> tuple[str, dict[str, str]]:
        """The program that runs a cargo bench, and the variables that it needs."""
        return str(bench), {}

    def list_cases(self, ask: Ask, request: Request) -> dict[str, Listed]:
        return {}

    def invocation(self, request: Request) -> Invocation:
        return Invocation()

    def collect(self, remains: Remains) -> Output:
        """What to keep of a launch."""
        path = remains.stdout if self.prints_results else remains.output
        return read_files({ONLY_FILE: path} if path.is_file() else {})

    def explains_status(self, content: Content) -> bool:
        """The output names the cases for which the program exited with an error."""
        return False


def has_flag(words: Sequence[str], *flags: str) -> bool:
    return any(word.partition("=")[0] in flags for word in words)


def values_of(words: Sequence[str], *flags: str) -> list[str]:
    """Of options that are written as two words."""
    return [value for flag, value in pairwise(words) if flag in flags]


def without_options(words: Sequence[str], *flags: str) -> list[str]:
    """Less options that are written as two words."""
    kept, rest = [], iter(words)
    for word in rest:
        if word in flags:
            next(rest, None)
        else:
            kept.append(word)
    return kept
