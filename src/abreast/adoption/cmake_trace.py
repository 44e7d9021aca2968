"""Reads CMake's trace of a configure run: which options it has, and which led to an error."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from abreast.adoption import signs

_CONDITION = re.compile(r"(?im)^[ \t]*(if|elseif|endif)[ \t]*\(([^)]*)")
_NAME = re.compile(r"[\w.-]+")


@dataclass(frozen=True)
class Call:
    command: str
    args: list[str]
    file: Path
    line: int
    depth: int


@dataclass(frozen=True)
class Trace:
    calls: list[Call]
    is_own: Callable[[Path], bool]
    """Whether a file is the project's, not CMake's or a dependency's."""

    @classmethod
    def read(cls, path: Path, is_own: Callable[[Path], bool]) -> "Trace":
        calls = []
        for line in signs.text_of([path]).split("\n"):
            with suppress(ValueError, KeyError):  # The header, and a torn end.
                one = json.loads(line)
                depth = one.get("global_frame", one["frame"])
                calls.append(
                    Call(one["cmd"].lower(), one["args"], Path(one["file"]), one["line"], depth)
                )
        return cls(calls, is_own)

    def declared(self) -> list[str]:
        """The options that the project itself offers."""
        return [
            call.args[0]
            for call in self.calls
            if call.command in ("option", "cmake_dependent_option")
            or (call.command == "set" and "CACHE" in call.args and "FORCE" not in call.args)
            if call.args and self.is_own(call.file)
        ]

    def tested(self) -> list[str]:
        """The words of its conditions, among which are the options that it never declares."""
        conditions = (call for call in self.calls if call.command in ("if", "elseif"))
        return [word for call in conditions if self.is_own(call.file) for word in call.args]

    def stack(self, file: Path, line: int) -> list[Call]:
        """The last call at this place, and those that led to it, innermost first."""
        stack: list[Call] = []
        for call in reversed(self.calls):
            if call.depth < stack[-1].depth if stack else (call.file, call.line) == (file, line):
                stack.append(call)
        return stack

    def guards(self, stack: list[Call]) -> Iterator[str]:
        """The words of the conditions around these calls, innermost first."""
        expanded = {(c.file, c.line): c.args for c in self.calls if c.command in ("if", "elseif")}
        for call in (call for call in stack if self.is_own(call.file)):
            for line, condition in reversed(_conditions_around(call)):
                yield from _NAME.findall(condition)
                yield from expanded.get((call.file, line), [])


def _conditions_around(call: Call) -> list[tuple[int, str]]:
    """The trace does not tell where a block ends, so this takes the file."""
    before = "\n".join(signs.text_of([call.file]).split("\n")[: call.line - 1])
    blocks: list[list[tuple[int, str]]] = [[]]
    for found in _CONDITION.finditer(before):
        word, condition = found[1].lower(), (before.count("\n", 0, found.start()) + 1, found[2])
        if word == "if":
            blocks.append([condition])
        elif word == "elseif":
            blocks[-1].append(condition)
        elif blocks[1:]:
            blocks.pop()
    return [condition for block in blocks for condition in block]
