"""Regular expressions that select cases by name."""

import itertools
import os
import re
from collections.abc import Iterable

_DEEPEST_NESTING = 20  # Regex libraries limit it.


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
