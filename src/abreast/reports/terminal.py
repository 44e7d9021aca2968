"""The comparison in a terminal: the answer, then the cases, worst first."""

import io
import sys
from itertools import groupby

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from abreast.reports.summary import Line, Summary

_STYLES = {"regressed": "bold red", "failed": "red", "undecided": "yellow", "improved": "green"}
_LONGEST_RUN = 12
_NARROWEST_NAME = 30


def print_summary(summary: Summary, footer: str, console: Console | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    console = console or Console()

    def say(text: str = "", style: str = "") -> None:
        console.print(Text(text, style), soft_wrap=True)

    say(
        summary.answer, f"bold {_STYLES.get(summary.lines[0].verdict, '') if summary.lines else ''}"
    )
    for name, value in summary.facts.items():
        fact = Text(f"  {name:<10} {value}")
        if console.is_terminal:
            fact.truncate(console.width, overflow="ellipsis")
        say(fact.plain)
    lines, hidden = _shortened(summary.lines)
    if lines:
        say()
        _print_table(console, lines, summary.has_places)
    if hidden:
        say(f"\nOnly in the report: {', '.join(hidden)}.", "dim")
    for note in summary.notes:
        say(f"\n{note.about}", "bold")
        say(f"  {note.text}")
        for line in note.log:
            say(f"  | {line}", "dim")
    say(f"\n{summary.effort} {summary.legend}".rstrip(), "dim")
    say(footer, "dim")


def _shortened(lines: list[Line]) -> tuple[list[Line], list[str]]:
    """Every change is shown; long runs of other verdicts are counted instead."""
    shown, hidden = [], []
    for verdict, group in groupby(lines, key=lambda line: line.verdict):
        run = list(group)
        if verdict in ("regressed", "improved") or len(run) <= _LONGEST_RUN:
            shown += run
        elif verdict == "unchanged":
            hidden.append(f"{len(run)} unchanged")
        else:
            shown += run[:_LONGEST_RUN]
            hidden.append(f"{len(run) - _LONGEST_RUN} more {verdict}")
    return shown, hidden


def _print_table(console: Console, lines: list[Line], has_places: bool) -> None:
    numbers = {
        "baseline": [line.baseline for line in lines],
        "candidate": [line.candidate for line in lines],
        "change": [line.change for line in lines],
        "95% interval": [line.interval for line in lines],
        "pairs": [line.pairs for line in lines],
    }
    names = [f"{line.place}: {line.case}" if has_places else line.case for line in lines]
    widths = {title: max(map(cell_len, [title, *cells])) + 2 for title, cells in numbers.items()}
    name_width = max(map(cell_len, ["case", *names]))
    room = console.width - len("regressed  ")
    # Names fold rather than lose their ends; a narrow terminal gives up other columns first.
    for title in ("pairs", "candidate") if console.is_terminal else ():
        if room - sum(widths.values()) < min(name_width, _NARROWEST_NAME):
            del numbers[title], widths[title]
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column("verdict", no_wrap=True)
    table.add_column("case", overflow="fold")
    for title in numbers:
        table.add_column(title, justify="right", no_wrap=True)
    for line, name, *cells in zip(lines, names, *numbers.values(), strict=True):
        table.add_row(Text(line.verdict, _STYLES.get(line.verdict, "")), *map(Text, [name, *cells]))
    if not console.is_terminal:
        console.width = name_width + sum(widths.values()) + len("regressed  ")
    console.print(table)
