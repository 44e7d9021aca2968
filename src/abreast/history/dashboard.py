"""A history as static pages."""

import itertools
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from abreast.errors import InputError
from abreast.files import digest, write_text
from abreast.history import marks
from abreast.history.timeline import Line, Timeline
from abreast.reports import formatting, pages
from abreast.verdicts.table import labelled

_CHARTS_IN_A_FILE = 20
_POINTS, _INDEX, _NO_JEKYLL = "points", "index.html", ".nojekyll"
FILES = (_POINTS, _INDEX, _NO_JEKYLL, pages.LIBRARY)
_MARK = b'<meta name="generator" content="Abreast">'


def write(timeline: Timeline, title: str, url: str, remarks: Sequence[str], folder: Path) -> int:
    """Returns the number of steps. Points are in scripts, which load even without a server."""
    index = folder / _INDEX
    if index.exists() and _MARK not in index.read_bytes():
        raise InputError(
            f"{index} is some other page. Name another folder, like {folder / 'bench'}."
        )
    groups = [list(own) for _, own in itertools.groupby(timeline.lines, lambda line: line.key[:5])]
    charts, written = [], set()
    for start in range(0, len(groups), _CHARTS_IN_A_FILE):
        own = groups[start : start + _CHARTS_IN_A_FILE]
        points = ",".join(
            f'"{start + n}":[{",".join(map(_points, lines))}]' for n, lines in enumerate(own)
        )
        # Named by its content, so that no cache pairs a new page with old points.
        name = f"{_POINTS}/{digest(points)}.js"
        write_text(folder / name, f"Object.assign(POINTS, {{{points}}});\n")
        written.add(folder / name)
        charts += [{**_chart(lines), "file": name} for lines in own]
    commits = [[c.id, c.subject, c.time, c.link(url)] for c in timeline.commits]
    write_text(folder / pages.LIBRARY, pages.library())
    write_text(folder / _NO_JEKYLL, "")
    data = {"commits": commits, "charts": charts}
    write_text(index, pages.render("history", title=title, remarks=remarks, data=data))
    for stale in {*folder.glob(f"{_POINTS}/{'[0-9a-f]' * 20}.js")} - written:
        stale.unlink()
    return sum(step["standing"] != "dismissed" for chart in charts for step in chart["steps"])


def _chart(lines: list[Line]) -> dict[str, Any]:
    key, latest = lines[0].key, max(lines, key=lambda line: line.at[-1])
    variant = [] if key.variant == "default" else [key.variant]
    name = labelled("/".join([key.benchmark, *variant, key.case]), key.metric)
    return {
        "name": formatting.printable(name),
        "unit": key.unit,
        "direction": latest.direction,
        "latest": formatting.quantities((float(latest.values[-1]),), key.unit)[0],
        "lines": [", ".join(filter(None, line.key[5:])) for line in lines],
        "steps": [
            {
                **vars(mark),
                "line": index,
                "change": mark.change if math.isfinite(mark.change) else None,
            }
            for index, line in enumerate(lines)
            for mark in marks.of(line)
        ],
    }


def _points(line: Line) -> str:
    """Each point's distance from the commit before it, and its value."""
    gaps = json.dumps(np.diff(line.at, prepend=0).tolist(), separators=(",", ":"))
    return f"[{gaps},[{','.join([f'{value:.5g}' for value in line.values.tolist()])}]]"
