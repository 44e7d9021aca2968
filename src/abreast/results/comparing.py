"""From tables of launches to comparison.json."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from abreast.files import write_text
from abreast.planning.plan import Plan
from abreast.results import launch_table
from abreast.results.comparison import CaseResult, Comparison, ResultSummary, worst_first
from abreast.results.layout import COMPARISON, LAUNCHES, SERIES
from abreast.results.parsing import Parsed
from abreast.verdicts.ledger import Ledger


def compare_result(plan: Plan, result: str) -> None:
    task, folder = plan.results[result], plan.view.root / result
    summary = Parsed.read(folder / SERIES).summary
    ledger = Ledger(task.rule, summary.case_count)
    for row in launch_table.read(folder / LAUNCHES):
        ledger.add(row)
    place = summary.model_dump(include={"platform", "benchmark", "variant"})
    axes = task.subject.platform.matrix | task.subject.axes
    cases = [CaseResult(**place, axes=axes, **asdict(found)) for found in ledger.judgements()]
    _write(plan, cases, [summary], folder)


def gather_results(plan: Plan) -> None:
    root = plan.view.root
    parts = [Comparison.read(root / result / COMPARISON) for result in plan.results]
    cases = [case for part in parts for case in part.cases]
    launch_table.concatenate((root / result / LAUNCHES for result in plan.results), root / LAUNCHES)
    _write(plan, cases, [summary for part in parts for summary in part.results], root)
    write_text(plan.view.fingerprint, plan.whole_fingerprint)


def _write(
    plan: Plan, cases: list[CaseResult], results: Sequence[ResultSummary], folder: Path
) -> None:
    Comparison(
        id=plan.view.id,
        baseline=plan.baseline,
        candidate=plan.candidate,
        filter=plan.filter,
        env=plan.shown_env,
        measuring_seconds=sum(result.measuring_seconds for result in results),
        launches=sum(result.launches for result in results),
        cases=worst_first(cases),
        results=list(results),
    ).write(folder / COMPARISON)
