"""Makes the two sides' names of one case equal."""

import re
from collections.abc import Iterable

COMMIT = "<commit>"
HEX_RUN = re.compile(r"[0-9a-f]{7,}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def matching_name(name: str, commit: str | None, settings: Iterable[str] = ()) -> str:
    """Less the side's own hash, the date beside it, and each `key=value` of its variant."""

    def without_hash(run: re.Match[str]) -> str:
        before, found, after = run[0].partition(start)
        return before + COMMIT if found and (commit or "").startswith(found + after) else run[0]

    if commit and (start := commit[:7]) in name:
        name = HEX_RUN.sub(without_hash, name)
    if COMMIT in name:
        name = _DATE.sub("<date>", name)
    for setting in settings:
        key = setting.partition("=")[0]
        alone = rf"(?<![\w.]){re.escape(setting)}(?![\w.])"
        name = re.sub(alone, f"{key}=<variant>".replace("\\", r"\\"), name)
    return name


def in_program(program: str, case: str) -> str:
    """Where a benchmark has several programs, a case's name starts with its own."""
    return f"{program}/{case}" if program else case
