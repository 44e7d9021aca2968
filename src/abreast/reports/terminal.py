"""The comparison in a terminal: the answer, then the cases, worst first."""

import io
import sys
from itertools import groupby

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from abreast.reports.summary import Line, Summary

_STYLES = {"regressed": "bold red", "failed": "red", "undecided": "yellow", "improved": "green"}
_LONGEST_RUN = 12
_NARROWEST_NAME = 30
_VERDICT_WIDTH = len("regressed  ")


def print_summary(summary: Summary, footer: str = "", console: Console | None = None) -> None:
    """`footer` names the report. Without one, this is all there is, so nothing is left out."""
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
    lines, hidden = _shortened(summary.lines) if footer else (summary.lines, [])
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
    if footer:
        say(footer, "dim")


def _shortened(lines: list[Line]) -> tuple[list[Line], list[str]]:
    """Every change is shown; long runs of other verdicts are counted instead."""
    shown, hidden = [], []
    for verdict, group in groupby(lines, key=lambda line: line.verdict):
        run = list(group)
        if verdict in ("regressed", "improved", "measured") or len(run) <= _LONGEST_RUN:
            shown += run
        elif verdict == "unchanged":
            hidden.append(f"{len(run)} unchanged")
        else:
            shown += run[:_LONGEST_RUN]
            hidden.append(f"{len(run) - _LONGEST_RUN} more {verdict}")
    return shown, hidden


def _print_table(console: Console, lines: list[Line], has_places: bool) -> None:
    """Laid out here, since rich's own table takes a second for each thousand rows."""
    numbers = {
        "baseline": [line.baseline for line in lines],
        "candidate": [line.candidate for line in lines],
        "change": [line.change for line in lines],
        "95% interval": [line.interval for line in lines],
        "pairs": [line.pairs for line in lines],
    }
    numbers = {title: [title, *cells] for title, cells in numbers.items() if any(cells)}
    names = ["case", *(f"{n.place}: {n.case}" if has_places and n.place else n.case for n in lines)]
    widths = {title: max(map(cell_len, cells)) + 2 for title, cells in numbers.items()}
    name_width = max(map(cell_len, names))
    if console.is_terminal:
        room = console.width - _VERDICT_WIDTH
        # Names fold rather than lose their ends; a narrow terminal gives up other columns first.
        for title in ("pairs", "candidate"):
            if title in widths and room - sum(widths.values()) < min(name_width, _NARROWEST_NAME):
                del numbers[title], widths[title]
        name_width = max(4, min(name_width, room - sum(widths.values())))
    segments = []
    for row, (verdict, name) in enumerate(
        zip(["verdict", *(n.verdict for n in lines)], names, strict=True)
    ):
        first, *folded = chop_cells(name, name_width) if cell_len(name) > name_width else [name]
        text = first + " " * (name_width - cell_len(first))
        for title, cells in numbers.items():
            text += " " * (widths[title] - cell_len(cells[row])) + cells[row]
        text = f"\n{' ' * _VERDICT_WIDTH}".join([text.rstrip(), *folded])
        plain = None if row else Style(dim=True)
        style = Style.parse(_STYLES[verdict]) if verdict in _STYLES else plain
        segments += [Segment(verdict.ljust(_VERDICT_WIDTH), style), Segment(f"{text}\n", plain)]
    console.print(Segments(segments), crop=False)
