"""From two files or folders to a comparison."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from abreast.diffing.judging import Judge
from abreast.diffing.matching import Launches, Matched, match
from abreast.diffing.sides import Side, read_sides
from abreast.errors import InputError, did_you_mean
from abreast.exports.sheet import Place, Sheet
from abreast.harnesses.format import Format
from abreast.reports.formatting import count, few
from abreast.results.comparison import CaseResult, Comparison, ResultSummary, worst_first
from abreast.sources.sides import Revision
from abreast.verdicts.evidence import DEFAULT_RESOLUTION, DEFAULT_THRESHOLD
from abreast.verdicts.judgement import Judgement
from abreast.verdicts.table import (
    BASELINE,
    CANDIDATE,
    EVERY_CASE,
    SIDES,
    TIME,
    Row,
    judged_as,
)


@dataclass(frozen=True)
class Question:
    threshold: float | None = None
    filter: str | None = None
    metrics: list[str] = field(default_factory=list)
    direction: str | None = None
    format: Format | None = None


def diff(old: Path, new: Path, question: Question) -> Sheet:
    paths = {BASELINE: old, CANDIDATE: new}
    sides = read_sides(paths, question.format)
    matched = match(sides)
    judge = Judge(
        _metrics(question, matched),
        len(matched.cases),
        question.threshold,
        question.direction,
        _is_comparable(sides),
    )
    by_benchmark: defaultdict[str, dict[str, dict[str, Launches]]] = defaultdict(dict)
    for (benchmark, case), metrics in matched.cases.items():
        if case == EVERY_CASE or re.search(question.filter or "", case):
            by_benchmark[benchmark][case] = metrics
    unfinished = {s for s, side in sides.items() if EVERY_CASE in side.names}
    cases = [
        CaseResult(**_place(benchmark), axes={}, **vars(_unless_lost(found, unfinished)))
        for benchmark, own in by_benchmark.items()
        for found in judge.judgements(own)
    ]
    revisions = {s: Revision(str(paths[s]), matched.commits[s], "", dirty=False) for s in SIDES}
    launches = sum(len(side.launches) for side in sides.values())
    comparison = Comparison(
        id="diff",
        baseline=revisions[BASELINE],
        candidate=revisions[CANDIDATE],
        filter=question.filter,
        env={},
        measuring_seconds=0,
        launches=launches,
        cases=worst_first(cases),
        results=[_summary(name, len(own), judge, matched) for name, own in by_benchmark.items()],
        remarks=list(_remarks(sides, judge, cases)),
    )
    return Sheet(comparison, _rows(matched))


def _metrics(question: Question, matched: Matched) -> list[str]:
    asked = [judged_as(name) for name in question.metrics]
    known = {metric for metrics in matched.cases.values() for metric in metrics}
    for name in asked:
        if name not in known:
            raise InputError(
                f"no case reports the metric '{name}'. {did_you_mean(name, sorted(known))}"
            )
    return list(dict.fromkeys(asked)) or [TIME]


def _is_comparable(sides: Mapping[str, Side]) -> bool:
    old, new = (side.hardware for side in sides.values())
    return not old or not new or old == new


def _unless_lost(found: Judgement, unfinished: set[str]) -> Judgement:
    lacking = {"added": BASELINE, "removed": CANDIDATE}.get(found.verdict)
    if lacking not in unfinished:
        return found
    note = f"{lacking}: its unfinished output lacks this case"
    return replace(found, verdict="failed", note=note, faulty=[lacking])


def _place(benchmark: str) -> dict[str, Any]:
    return {"platform": "", "benchmark": benchmark, "variant": ""}


def _summary(benchmark: str, case_count: int, judge: Judge, matched: Matched) -> ResultSummary:
    is_plain = judge.threshold is not None
    return ResultSummary.model_validate(
        {
            **_place(benchmark),
            "threshold": judge.threshold if is_plain else DEFAULT_THRESHOLD,
            "resolution": judge.threshold if is_plain else DEFAULT_RESOLUTION,
            "resolutions": {} if is_plain else dict.fromkeys(judge.metrics, DEFAULT_RESOLUTION),
            "case_count": case_count,
            "own_names": matched.own_names,
        }
    )


def _remarks(sides: Mapping[str, Side], judge: Judge, cases: list[CaseResult]) -> Iterator[str]:
    for which, side in sides.items():
        launches = count(len(side.launches), "launch", "launches")
        benchmarks = len({side.series[launch.path] for launch in side.launches})
        yield f"The {which} is {launches} of {count(benchmarks, 'benchmark')}."
    old, new = ({one.format for one in side.launches if one.format} for side in sides.values())
    if old.isdisjoint(new):
        yield f"{min(old)} and {min(new)} may not report the same estimate."
    if ignored := [str(file) for side in sides.values() for file in side.ignored]:
        yield f"No results in {few(ignored, 3)}."
    if not judge.is_comparable:
        for which, side in sides.items():
            yield f"The {which} ran on {'; '.join(sorted(side.hardware))}."
    if judge.threshold is not None:
        yield f"Judged by a plain threshold of {judge.threshold * 100:g}%, without regard to noise."
    elif any(case.pairs for case in cases):
        yield "Unless the sides were launched in turn, a drift of the machine reads as a change."


def _rows(matched: Matched) -> Iterator[tuple[Place, Row]]:
    for (benchmark, _), metrics in matched.cases.items():
        for launches in metrics.values():
            for side, readings in launches.items():
                for pair, reading in enumerate(readings):
                    yield tuple(_place(benchmark).values()), Row(1, pair, pair, side, reading)
