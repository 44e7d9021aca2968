"""Errors that are the user's to fix, and so are shown without a traceback."""

import difflib
import errno
from collections.abc import Iterable
from enum import IntEnum


class ExitStatus(IntEnum):
    COMPARED = 0
    REGRESSED = 1
    BAD_INPUT = 2
    FAILED = 3
    UNDECIDED = 4

    @property
    def meaning(self) -> str:
        return {
            ExitStatus.COMPARED: "Compared.",
            ExitStatus.REGRESSED: "A case regressed.",
            ExitStatus.BAD_INPUT: "The input needs correcting.",
            ExitStatus.FAILED: "A build or benchmark failed.",
            ExitStatus.UNDECIDED: "Too many cases are undecided.",
        }[self]


class InputError(Exception):
    """Bad input. The message names the cause and the next step."""

    def __init__(self, message: str, culprit: str = "") -> None:
        """`culprit` is the text at fault, by which its line in the config can be found."""
        super().__init__(message)
        self.culprit = culprit


def full_disk(error: BaseException) -> str | None:
    """What to tell the user, if this error means that a disk or quota is full."""
    if not isinstance(error, OSError) or error.errno not in (errno.ENOSPC, errno.EDQUOT):
        return None
    return (
        f"{error.strerror}: {error.filename or 'the store, results/ or TMPDIR'}. "
        "Free some space, for example with 'abreast clean'; the same command then continues."
    )


def did_you_mean(word: str, choices: Iterable[str], otherwise: str | None = None) -> str:
    """A sentence offering the nearest choice; failing that `otherwise`, or the choices."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := difflib.get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return otherwise or f"Choose from: {', '.join(by_lower_case.values())}."
