"""CUB's and Thrust's NVBench executables, selected as CCCL's run.py selects them.

Run.py itself is never started: it builds, and it replays earlier numbers from a database.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from abreast.harnesses.content import Content
from abreast.harnesses.harness import Invocation, ListingError, Request, values_of, without_options
from abreast.harnesses.nvbench import Entry, NVBench, Specs


class Cub(NVBench):
    name = "cub"
    cpp_sign = None
    default_command = "${build}/bin/*.base"

    def suite(self, program: Path, args: Sequence[str]) -> None:
        if program.name == "run.py":
            raise ListingError(
                "run.py replays earlier numbers. Drop 'command', and give its -R and -a in 'args'"
            )

    def program_name(self, file_name: str, words: Sequence[str]) -> str | None:
        algorithm = file_name.removesuffix(".base")
        return algorithm if re.match(_selection(words), algorithm) else None

    def targets(self, args: Sequence[str]) -> list[str]:
        """-R is about a target's name less its `.base`."""
        return [rf"(?=.*\.base$)(?:{re.sub(r'[$]$', '[.]base$', _selection(args))})"]

    def invocation(self, request: Request) -> Invocation:
        return replace(super().invocation(request), env={"CUDA_MODULE_LOADING": "EAGER"})

    def passed_on(self, words: Sequence[str]) -> list[str]:
        return without_options(super().passed_on(words), "-R")

    def check_axes(self, chosen: list[tuple[Entry, Specs]]) -> None:
        """One set of axes serves many algorithms, so an executable may have none of them."""

    def axis_values(self, axis: Entry) -> list[Entry]:
        values = super().axis_values(axis)
        if axis["name"].startswith("Elements") and axis["flags"] == "pow2":
            return [max(values, key=lambda value: int(value["input_string"]))]
        return values

    def recognises(self, content: Content) -> bool:
        return False


def _selection(words: Sequence[str]) -> str:
    pattern = ["", *values_of(words, "-R")][-1]
    try:
        re.compile(f"(?:{pattern})")
    except re.error as error:
        raise ListingError(f"-R: '{pattern}' is not a regular expression: {error}") from None
    return pattern
