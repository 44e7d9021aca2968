"""comparison.json, of one result or of all. docs/results.md describes it."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol, Self, get_args

from pydantic import BaseModel, ConfigDict

from abreast.errors import ExitStatus
from abreast.files import write_text
from abreast.machines.hardware import Machine
from abreast.sources.sides import Revision
from abreast.verdicts.judgement import Verdict
from abreast.verdicts.table import EVERY_CASE, Failure

FORMAT_VERSION = 1
Basis = Literal["revision", "saved", "missing", "none"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
PLACE_KEYS = ("platform", "benchmark", "variant")
"""They name a result, and are also the settings that select it."""


class JsonFile(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())

    @property
    def text(self) -> str:
        return self.model_dump_json(indent=1) + "\n"

    def write(self, path: Path) -> None:
        write_text(path, self.text)


class Place(JsonFile):
    platform: str
    benchmark: str
    variant: str

    @property
    def names(self) -> tuple[str, str, str]:
        return self.platform, self.benchmark, self.variant

    @property
    def names_by_key(self) -> dict[str, Any]:
        return dict(zip(PLACE_KEYS, self.names, strict=True))


class CaseResult(Place):
    axes: dict[str, str]
    case: str
    metric: str
    unit: str
    direction: str | None
    baseline: float | None
    candidate: float | None
    change: float | None
    low: float | None
    high: float | None
    pairs: int
    verdict: Verdict
    more_pairs: int | None
    note: str
    case_seconds: float = 0
    faulty: list[str] = []


@dataclass(frozen=True)
class Stop:
    """Why a run left a result unfinished."""

    reason: str
    log: str = ""
    is_failure: bool = True


class ResultSummary(Place):
    """How one result was measured."""

    threshold: float
    resolution: float
    """These two are the first judged metric's."""
    resolutions: dict[str, float] = {}
    """By judged metric."""
    budget_seconds: float = 0
    budget_to_decide: float | None = None
    measuring_seconds: float = 0
    launches: int = 0
    case_count: int
    measured_at: str | None = None
    machine: Machine | None = None
    program_sha256: dict[str, str | None] = {}
    own_names: dict[str, dict[str, str]] = {}
    """By side and case, where the side itself names it otherwise."""
    toolchains: dict[str, dict[str, str]] = {}
    variables: dict[str, dict[str, str]] = {}
    """These two are by side."""
    identical: dict[str, bool] = {}
    """The programs that are the same on both sides, and whether each was spared its launches."""
    set_aside: dict[str, int] = {}
    """The disturbed pairs, by cause."""
    failures: list[Failure] = []
    is_alone: bool = False
    """Only the candidate was launched."""
    stored_baseline: str = ""
    """If it was judged against stored numbers: why, and how their machine differs."""
    stop: Stop | None = None
    lacks_cases: bool = False
    """It was stopped before each case had been launched."""
    series: Path | None = None

    def log_of(self, note: str) -> str:
        causes: list[Failure | Stop] = [*self.failures, *filter(None, [self.stop])]
        return next((one.log for one in causes if note.endswith(one.reason)), "")


class Heading(JsonFile):
    """What is compared; every result repeats it."""

    format_version: int = FORMAT_VERSION
    id: str
    baseline: Revision
    candidate: Revision
    basis: Basis = "revision"
    """What the baseline is."""
    contrast: dict[str, dict[str, str]] = {}
    """By side: its `platform` and `variant`, where the sides differ in them."""
    filter: str | None
    env: dict[str, str]
    baseline_env: dict[str, str] | None = None
    """A saved baseline's own."""
    command: list[str] = []
    """It makes this comparison again, but for the selection."""


class Comparison(Heading):
    measuring_seconds: float
    launches: int
    cases: list[CaseResult]
    results: list[ResultSummary]
    remarks: list[str] = []
    """Of a diff: what was read, and how it was judged."""

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter(case.verdict for case in self.cases)

    def exit_status(self, *, fail_on_regression: bool) -> ExitStatus:
        counts = self.counts
        if not self.cases:
            return ExitStatus.BAD_INPUT
        if counts["failed"]:
            return ExitStatus.FAILED
        if fail_on_regression and counts["regressed"]:
            return ExitStatus.REGRESSED
        # Nobody knows how many cases such a row stands for.
        lacks_cases = any((c.case, c.verdict) == (EVERY_CASE, "undecided") for c in self.cases)
        if fail_on_regression and (lacks_cases or counts["undecided"] * 10 > len(self.cases)):
            return ExitStatus.UNDECIDED
        return ExitStatus.COMPARED


class Named(Protocol):
    @property
    def benchmark(self) -> str: ...

    @property
    def case(self) -> str: ...


def exact_filter(cases: Iterable[Named]) -> str:
    names = dict.fromkeys(f"{one.benchmark}/{one.case}" for one in cases)
    return "|".join(f"^{re.escape(name)}$" for name in names)


def worst_first(cases: Iterable[CaseResult]) -> list[CaseResult]:
    def rank(case: CaseResult) -> tuple[int, float]:
        if case.verdict not in ("regressed", "improved", "undecided"):
            return VERDICTS.index(case.verdict), 0
        # A decided case without a finite change started from zero.
        unknown = 0 if case.verdict == "undecided" else float("inf")
        return VERDICTS.index(case.verdict), -(unknown if case.change is None else abs(case.change))

    return sorted(cases, key=rank)
