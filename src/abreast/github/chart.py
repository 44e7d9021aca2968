"""A Mermaid chart of the cases that changed most."""

import re
from collections.abc import Iterable

from abreast.reports.summary import Line
from abreast.results.comparison import CaseResult

_MOST_BARS, _LONGEST_LABEL, _LONGEST_BAR = 12, 48, 1e9
# Mermaid has no escapes, and reads directives, entities and HTML even within quotes.
_UNSAFE = re.compile(r"[^\w .,/=+*()\[\]\u2039\u203a\u2026\u2236-]")
_LOOKALIKES = str.maketrans("<>:", "\u2039\u203a\u2236")


def chart(cases: Iterable[tuple[CaseResult, Line]]) -> str:
    """In percent of the baseline, since cases differ in unit and by powers of ten."""
    bars: list[tuple[str, float]] = []
    for case, line in cases:
        if len(bars) < _MOST_BARS and case.change is not None and -1 <= case.change < _LONGEST_BAR:
            bars.append((_label(len(bars) + 1, line), 100 * (1 + case.change)))
    if not bars:
        return ""
    labels, values = zip(*bars, strict=True)
    top = 1.05 * max(100, *values)
    size = f'"xyChart": {{"width": 900, "height": {110 + 28 * len(bars)}}}'
    colours = '"themeVariables": {"xyChart": {"plotColorPalette": "#4c8fd6, #e8590c"}}'
    return "\n".join(
        [
            f"%%{{init: {{{size}, {colours}}}}}%%",
            "xychart-beta horizontal",
            f"  x-axis [{', '.join(labels)}]",
            f'  y-axis "Candidate (bars) in percent of the baseline (line)" 0 --> {top:.0f}',
            f"  bar [{', '.join(f'{value:.1f}' for value in values)}]",
            f"  line [{', '.join(['100'] * len(bars))}]",
        ]
    )


def _label(number: int, line: Line) -> str:
    """Numbered, since equal labels would share a bar."""
    name = " ".join(filter(None, [line.place, line.case]))
    if len(name) > _LONGEST_LABEL:
        name = f"{name[: _LONGEST_LABEL // 2]}\u2026{name[1 - _LONGEST_LABEL // 2 :]}"
    return f'"{_UNSAFE.sub("_", name.translate(_LOOKALIKES))} ({number})"'
