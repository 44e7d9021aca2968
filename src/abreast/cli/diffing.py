"""abreast diff."""

import gc
import sys
from collections.abc import Sequence
from pathlib import Path

from abreast import exports
from abreast.cli.parsing import format_of
from abreast.diffing.comparing import Question, diff
from abreast.errors import InputError
from abreast.exports import files
from abreast.reports.summary import Summary
from abreast.reports.terminal import print_summary
from abreast.results.comparison import Comparison
from abreast.settings.values import checked_pattern, percentage


def question(
    threshold: str | None,
    case_filter: str | None,
    metrics: list[str],
    direction: str | None,
    pattern: str | None,
    unit: str | None,
) -> Question:
    if direction not in (None, "lower", "higher"):
        raise InputError(f"--direction: '{direction}' is neither lower nor higher. Give one.")
    try:
        return Question(
            None if threshold is None else percentage(threshold),
            case_filter and checked_pattern(case_filter),
            metrics,
            direction,
            format_of(pattern, unit),
        )
    except ValueError as error:
        raise InputError(str(error)) from None


def wanted_files(json: str | None, markdown: str | None, others: Sequence[str]) -> dict[str, str]:
    """By format."""
    wanted = {key: name for key, name in {"json": json, "markdown": markdown}.items() if name}
    for typed in others:
        key, _, wanted[key] = typed.partition("=")
        if not wanted[key]:
            raise InputError(f"--export: '{typed}' names no file. Write FORMAT=FILE.")
    return wanted


def run(
    old: Path, new: Path, asked: Question, wanted: dict[str, str], printed: str | None
) -> Comparison:
    for key, name in wanted.items():
        files.check(key, name, [old, new])
    write = exports.writer(printed) if printed else None
    gc.disable()  # It would search large files' objects again and again, and find no cycle.
    sheet = diff(old, new, asked)
    files.write(sheet, wanted)
    if write:
        sys.stdout.buffer.write(write(sheet).encode(errors="replace"))
    else:
        print_summary(Summary(sheet.comparison))
    return sheet.comparison
