"""A comparison with the launches behind it, as every export sees it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from abreast.errors import InputError
from abreast.harnesses.format import numbered
from abreast.results import launch_table
from abreast.results.comparison import CaseResult, Comparison
from abreast.results.layout import COMPARISON, LAUNCHES
from abreast.verdicts.table import BASELINE, CANDIDATE, HEADLINES, SIDES, Row, labelled

Place = tuple[str, ...]


@dataclass(frozen=True)
class Measured:
    """One side of a case and metric."""

    result: CaseResult
    name: str
    """The same on both sides, and no other case's."""
    own_name: str
    """With the side's commit hash, where the harness put one."""
    value: float
    """As the report gives it."""
    launches: list[float]

    @property
    def is_headline(self) -> bool:
        return self.result.metric in HEADLINES

    @property
    def is_time(self) -> bool:
        return self.is_headline and self.result.unit == "s"

    @property
    def label(self) -> str:
        return labelled(self.name, self.result.metric)


@dataclass(frozen=True)
class Sheet:
    comparison: Comparison
    rows: Iterable[tuple[Place, Row]]
    """Read at most once, and only by the exports that show launches."""
    folder: Path | None = None
    """Where its files are, if it has any."""
    _sides: dict[str, list[Measured]] = field(default_factory=dict, init=False)

    @staticmethod
    def read(folder: Path) -> "Sheet":
        try:
            (folder / LAUNCHES).stat()
            return Sheet(
                Comparison.read(folder / COMPARISON), launch_table.read(folder / LAUNCHES), folder
            )
        except (OSError, ValueError):
            raise InputError(
                f"{folder} holds no comparison. Run 'abreast compare', or name its folder."
            ) from None

    def side(self, side: str) -> list[Measured]:
        """The cases that it measured without fault, by name."""
        if side not in self._sides:
            self._sides[side] = self._measured(side)
        return self._sides[side]

    def launches(self, case: CaseResult, side: str) -> list[Row]:
        """Those behind its verdict."""
        sides = (SIDES if side == CANDIDATE else ()) if case.names in self._alone else (side,)
        rows = self._paired[case.names, case.case, case.metric]
        return [r for r in rows if r.side in sides and r.pace.case_seconds == case.case_seconds]

    def failures(self, side: str) -> list[CaseResult]:
        failed = (c for c in self.comparison.cases if c.verdict == "failed" and side in c.faulty)
        return list({self.name(case): case for case in failed}.values())

    def name(self, case: CaseResult) -> str:
        return self._names[case.names, case.case]

    def label(self, side: str) -> str:
        """The side's short commit hash, where that tells it from the other."""
        revisions = {BASELINE: self.comparison.baseline, CANDIDATE: self.comparison.candidate}
        commits = {name: (revision.commit or "")[:7] for name, revision in revisions.items()}
        is_telling = all(commits.values()) and len({*commits.values()}) == len(commits)
        return commits[side] if is_telling else side

    def _measured(self, side: str) -> list[Measured]:
        own_names = {r.names: r.own_names.get(side, {}) for r in self.comparison.results}
        found = []
        for case in sorted(self.comparison.cases, key=lambda case: (case.names, case.case)):
            value = case.baseline if side == BASELINE else case.candidate
            if value is not None and side not in case.faulty:
                name = self.name(case)
                own = name.removesuffix(case.case) + own_names[case.names].get(case.case, case.case)
                launches = [row.reading.value or 0 for row in self.launches(case, side)]
                found.append(Measured(case, name, own, value, launches or [value]))
        return found

    @cached_property
    def _names(self) -> dict[tuple[Place, str], str]:
        """A benchmark's name is added only where needed, so a selection renames nothing."""
        cases = dict.fromkeys((case.names, case.case) for case in self.comparison.cases)
        has_platforms = len({platform for (platform, _, _), _ in cases}) > 1
        benchmarks = Counter(case for case, _ in {(case, place[1]) for place, case in cases})
        variants = Counter(name for name, _ in {place[1:] for place, _ in cases})
        names: dict[tuple[Place, str], str] = {}
        for place, case in cases:
            is_needed = (has_platforms, benchmarks[case] > 1, variants[place[1]] > 1)
            parts = (part for part, needed in zip(place, is_needed, strict=True) if needed and part)
            names[place, case] = "/".join([*parts, case])
        return names

    @cached_property
    def _paired(self) -> dict[tuple[Place, str, str], list[Row]]:
        found: dict[tuple[Place, str, str], list[Row]]
        found = {(case.names, case.case, case.metric): [] for case in self.comparison.cases}
        for place, row in self.rows:
            own = found.get((place, row.reading.case, row.reading.metric))
            if own is not None and row.pair is not None and row.reading.value is not None:
                own.append(row)
        return found

    @cached_property
    def _alone(self) -> set[Place]:
        return {result.names for result in self.comparison.results if result.is_alone}


def distinct(names: Iterable[str]) -> list[str]:
    """For a format that has no spaces, and whose spelling made some names equal."""
    return [name.replace(" #", "_") for name in numbered(names)]
