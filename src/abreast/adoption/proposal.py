"""What was found in a project, in the terms of its config."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from abreast.errors import InputError


@dataclass(frozen=True)
class Explained:
    """A value, and the comment beside it."""

    value: "Value"
    comment: str


Value = str | list[str] | Explained | Mapping[str, "Value"]


@dataclass
class Proposal:
    builds: dict[str, Value] = field(default_factory=dict)
    benchmarks: dict[str, dict[str, Value]] = field(default_factory=dict)
    settings: dict[str, Value] = field(default_factory=dict)
    """The other keys of the top level."""
    notes: list[str] = field(default_factory=list)
    """What was left out, and why."""
    advice: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """The benchmarks whose output the user must give a pattern for, before the config works."""


class NothingFoundError(InputError):
    """The message names the missing piece."""


@dataclass(frozen=True)
class Site:
    """A project within a scratch copy of the working tree."""

    root: Path
    """Of the scratch build, whose source is the copy."""
    folder: str
    submodules: list[str]
    options: Mapping[str, str]
    """The CMake options that the user gave."""
    say: Callable[[str], object]
