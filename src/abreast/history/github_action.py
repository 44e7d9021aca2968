"""The history of github-action-benchmark: its data.js, and its external JSON."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from abreast.errors import InputError
from abreast.files import encodable
from abreast.harnesses.units import base_unit
from abreast.history.archive import OnDamage
from abreast.history.records import FORMAT, Commit, Point, Result, Run
from abreast.history.timeline import IMPORTED, Line, Timeline
from abreast.verdicts.table import labelled

_PREFIX = "window.BENCHMARK_DATA = "
_BIGGER_IS_BETTER = ("benchmarkjs", "pytest", "customBiggerIsBetter")
_TOOLS = {False: "customSmallerIsBetter", True: "customBiggerIsBetter"}
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError)
_MOST_BYTES = 2**30


def read(path: Path, benchmark: str | None, on_damage: OnDamage) -> Iterator[Run]:
    """Each suite becomes a benchmark, unless `benchmark` names one for all. No person is kept."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"{path} is over 1 GiB. Split it by suite.")
        text = re.sub(r"^\s*window\.BENCHMARK_DATA\s*=", "", path.read_text(encoding="utf-8-sig"))
        suites = {k: list(v) for k, v in json.loads(text.strip().rstrip(";"))["entries"].items()}
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8. Save it as that.") from None
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: it is cut short, or not JSON. Correct or restore it."
        ) from None
    except (*_MALFORMED, RecursionError):
        raise InputError(
            f"{path} is no history of github-action-benchmark. "
            "Name its data.js, or its external JSON."
        ) from None
    for suite, entries in suites.items():
        for number, entry in enumerate(entries, 1):
            fault = f"entry {number} of '{suite}' is malformed, and left out."
            try:
                on_bad_case = partial(on_damage, f"{path}: a case in {fault}")
                yield _run(encodable(benchmark or suite), entry, on_bad_case)
            except _MALFORMED:
                on_damage(f"{path}: {fault}")


def write(timeline: Timeline, repository_url: str, *, as_script: bool) -> str:
    suites: defaultdict[str, defaultdict[int, list[object]]] = defaultdict(
        lambda: defaultdict(list)
    )
    tools = {}
    for line, suite in zip(timeline.lines, _suite_names(timeline.lines), strict=True):
        key, tools[suite] = line.key, _TOOLS[line.direction == "higher"]
        name = labelled(key.case, key.metric)
        # It compares bare numbers, so an imported line goes back in the unit that it came in.
        unit = line.typed_unit or ("ns" if key.unit == "s" else key.unit)
        for at, value in zip(line.at.tolist(), line.values / base_unit(unit).factor, strict=True):
            suites[suite][at].append({"name": name, "value": float(f"{value:.12g}"), "unit": unit})
    entries = {
        suite: [
            _entry(timeline.commits[at], tools[suite], own[at], repository_url)
            for at in sorted(own)
        ]
        for suite, own in suites.items()
    }
    last = max((entry["date"] for own in entries.values() for entry in own), default=0)
    data = {"lastUpdate": last, "repoUrl": repository_url, "entries": entries}
    return _PREFIX * as_script + json.dumps(data, indent=2) + "\n"


def _run(benchmark: str, entry: Any, on_bad_case: Callable[[], object]) -> Run:
    recorded, commit, points = entry["date"] / 1000, entry["commit"], []
    for bench in entry["benches"]:
        try:
            points.append(_point(bench, entry["tool"]))
        except _MALFORMED:
            on_bad_case()
    stamp = commit.get("timestamp")
    return Run(
        format=FORMAT,
        recorded=recorded,
        commit=Commit(
            id=commit["id"],
            subject=encodable(commit.get("message", "")).partition("\n")[0],
            time=datetime.fromisoformat(stamp).timestamp() if stamp else recorded,
            url=commit.get("url", ""),
        ),
        scope=IMPORTED,
        results=[
            Result(
                platform="",
                benchmark=benchmark,
                variant="default",
                hardware=IMPORTED,
                points=points,
            )
        ],
    )


def _point(bench: Any, tool: str) -> Point:
    unit = base_unit(bench["unit"])
    by_tool = "higher" if tool in _BIGGER_IS_BETTER else "lower"
    direction = by_tool if tool.startswith("custom") else unit.direction or by_tool
    value = float(bench["value"]) * unit.factor
    found = re.search(r"(\d*\.?\d+(?:e[-+]?\d+)?)(%?)", str(bench.get("range", "")))
    spread = float(found[1]) * (abs(value) / 100 if found[2] else unit.factor) if found else 0
    if not math.isfinite(value + spread):
        raise ValueError
    # JavaScript can cut a character in half.
    name, typed = encodable(bench["name"]), encodable(bench["unit"])
    return Point(name, unit.metric, encodable(unit.name), direction, value, spread, typed)


def _suite_names(lines: list[Line]) -> list[str]:
    """A suite has one machine and one direction, and says so only where there are several."""
    traits = [
        (k.variant, k.platform, k.hardware, k.env, f"{line.direction or 'lower'} is better")
        for line in lines
        if (k := line.key)
    ]
    seen: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
    for line, own in zip(lines, traits, strict=True):
        for index, trait in enumerate(own):
            seen[line.key.benchmark, index].add(trait)
    return [
        ", ".join([name, *(t for i, t in enumerate(own) if t and len(seen[name, i]) > 1)])
        for name, own in zip((line.key.benchmark for line in lines), traits, strict=True)
    ]


def _entry(commit: Commit, tool: str, benches: list[object], repository_url: str) -> dict[str, Any]:
    nobody = {"name": "", "username": ""}
    about = {
        "author": nobody,
        "committer": nobody,
        "id": commit.id,
        "message": commit.subject,
        "timestamp": datetime.fromtimestamp(commit.time, UTC).isoformat(),
        "url": commit.link(repository_url),
    }
    return {"commit": about, "date": int(commit.time * 1000), "tool": tool, "benches": benches}
