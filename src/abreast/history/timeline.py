"""A history as lines over one branch's commits, one line for each case and kind of machine."""

import bisect
import itertools
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from abreast.history.archive import Archive, OnDamage
from abreast.history.records import Check, Commit, Finding, Point, Result, Run
from abreast.sources.git import Git

IMPORTED = "imported"
"""The scope and the hardware of a run that another tool made."""


class Key(NamedTuple):
    benchmark: str
    variant: str
    case: str
    metric: str
    unit: str
    platform: str
    hardware: str
    env: str

    @property
    def names(self) -> tuple[str, ...]:
        """As a `Finding` has them."""
        return self.platform, self.benchmark, self.variant, self.case, self.metric


@dataclass
class Line:
    key: Key
    direction: str | None
    typed_unit: str
    """These two are its first point's."""
    scopes: set[str] = field(default_factory=set)
    at: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))
    """Indices of the timeline's commits, ascending."""
    values: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    checks: list[tuple[int, int, Finding]] = field(default_factory=list)
    """Each with the commits that it compared."""


@dataclass(frozen=True)
class Timeline:
    commits: list[Commit]
    """Those that have a run, oldest first."""
    lines: list[Line]
    elsewhere: int
    """The commits that have a run but are not on the branch."""


class Aliases:
    def __init__(self, renamed: Mapping[str, str]) -> None:
        """New names by CASE or BENCHMARK/CASE."""
        self._renamed = renamed

    def case(self, benchmark: str, case: str) -> str:
        for _ in self._renamed:  # It may have been renamed several times, even in a circle.
            new = self._renamed.get(f"{benchmark}/{case}") or self._renamed.get(case)
            if new is None:
                break
            case = new.removeprefix(f"{benchmark}/")
        return case


def read(
    archive: Archive, git: Git, tip: str | None, aliases: Aliases, on_damage: OnDamage
) -> Timeline:
    """Along the first parents of `tip`. Without one, by the commits' dates."""
    gathered = _Gathered(aliases)
    for run in archive.runs(on_damage):
        gathered.add(run)
    commits = _in_order(gathered.commits, gathered.imported, git, tip)
    index = {commit.id: number for number, commit in enumerate(commits)}
    places = np.array([index.get(commit, -1) for commit in gathered.commits], np.int64)
    lines = [
        _placed(line, places[np.frombuffer(seen, np.int64)], np.frombuffer(values))
        for line, seen, values in gathered.lines.values()
    ]
    lines = sorted((line for line in lines if len(line.at)), key=lambda line: line.key)
    _attach(archive.checks(on_damage), lines, index, aliases)
    return Timeline(commits, lines, len(gathered.commits) - len(commits))


_Entry = tuple[Line, "array[int]", "array[float]"]


class _Gathered:
    """Runs are dropped as they are read, since a million points are kept best in arrays."""

    def __init__(self, aliases: Aliases) -> None:
        self._aliases = aliases
        self.commits: dict[str, Commit] = {}
        self.imported: set[str] = set()
        self.lines: dict[Key, _Entry] = {}
        self._numbers: dict[str, int] = {}
        self._known: dict[tuple[str, ...], dict[tuple[object, ...], _Entry]] = {}

    def add(self, run: Run) -> None:
        self.commits.setdefault(run.commit.id, run.commit)
        self.imported.update([run.commit.id] if run.scope == IMPORTED else [])
        number = self._numbers.setdefault(run.commit.id, len(self._numbers))
        env = " ".join(f"{name}={value}" for name, value in sorted(run.env.items()))
        for result in run.results:
            place = (result.benchmark, result.variant, result.platform, result.hardware, env)
            known = self._known.setdefault((*place, run.scope), {})
            for point in result.points:
                if (entry := known.get(point[:3])) is None:
                    entry = known[point[:3]] = self._entry(result, point, env)
                    entry[0].scopes.add(run.scope)
                entry[1].append(number)
                entry[2].append(point.value)

    def _entry(self, result: Result, point: Point, env: str) -> _Entry:
        case = self._aliases.case(result.benchmark, point.case)
        about = (result.benchmark, result.variant, case, point.metric, point.unit)
        key = Key(*about, result.platform, result.hardware, env)
        line = Line(key, point.direction, point.typed_unit)
        return self.lines.setdefault(key, (line, array("q"), array("d")))


def _placed(line: Line, places: NDArray[np.int64], values: NDArray[np.float64]) -> Line:
    """Several runs of one commit make one point: their median."""
    order = np.lexsort((values, places))
    order = order[places[order] >= 0]
    line.at, starts, counts = np.unique(places[order], return_index=True, return_counts=True)
    ordered = values[order]
    line.values = (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2
    return line


def _in_order(
    commits: dict[str, Commit], imported: set[str], git: Git, tip: str | None
) -> list[Commit]:
    ancestry = git.run("rev-list", "--first-parent", "--reverse", tip).split() if tip else []
    ordered = [commits[commit] for commit in ancestry if commit in commits]
    others = sorted(commits.keys() - {*ancestry})
    unknown = {*git.missing(others)}
    # Where git cannot know a commit, its date must do. Elsewhere it was rewritten or never merged.
    knows_all = tip and git.has_whole_history
    dated = others if not tip else unknown & imported if knows_all else unknown
    dates = list(itertools.accumulate((commit.time for commit in ordered), max))
    ranks = {commit.id: (rank, 1, 0.0) for rank, commit in enumerate(ordered)}
    ranks |= {c: (bisect.bisect_left(dates, commits[c].time), 0, commits[c].time) for c in dated}
    return [commits[commit] for commit in sorted(ranks, key=lambda commit: (ranks[commit], commit))]


def _attach(
    checks: Iterable[Check], lines: list[Line], index: Mapping[str, int], aliases: Aliases
) -> None:
    by_name: dict[tuple[str, ...], list[Line]] = {}
    for line in lines:
        by_name.setdefault(line.key.names, []).append(line)
    for check in checks:
        for found in check.findings if {check.before, check.after} <= index.keys() else ():
            renamed = found._replace(case=aliases.case(found.benchmark, found.case))
            for line in by_name.get(renamed.names, []):
                if check.scope in line.scopes:
                    line.checks.append((index[check.before], index[check.after], found))
