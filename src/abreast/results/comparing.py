"""From tables of launches to comparison.json."""

from collections.abc import Collection

from abreast import __version__
from abreast.files import digest, write_text
from abreast.measuring.task import MeasureTask
from abreast.results import alone, launch_table
from abreast.results.alone import Stored
from abreast.results.comparison import CaseResult, Comparison, Heading, ResultSummary, worst_first
from abreast.results.layout import COMPARISON, LAUNCHES, SERIES, View
from abreast.results.parsing import Parsed
from abreast.verdicts.judgement import Judgement, Verdict
from abreast.verdicts.ledger import Ledger
from abreast.verdicts.names import in_program
from abreast.verdicts.table import EVERY_CASE, SIDES, TIME

_SPARED = "not measured, since its executable and libraries are byte-identical on both sides"


def compare_result(task: MeasureTask, heading: Heading, result: str, stored: Stored | None) -> None:
    folder = View(heading.id).root / result
    summary = Parsed.read(folder / SERIES).summary
    ledger = Ledger(task.rules, summary.case_count)
    for _, row in launch_table.read(folder / LAUNCHES):
        ledger.add(row)
    place = summary.names_by_key
    axes = task.subject.platform.matrix | task.subject.axes
    judgements = ledger.judgements(is_whole=task.filter is None)
    if summary.is_alone:
        rows = (row for _, row in launch_table.read(folder / LAUNCHES))
        judgements = list(alone.judgements(task, summary, judgements, rows, stored))
        if heading.basis == "saved":
            summary = summary.model_copy(update={"stored_baseline": _about(task, summary, stored)})
    judgements += [
        Judgement(in_program(name, EVERY_CASE), TIME, "s", "lower", "unchanged", note=_SPARED)
        for name, is_spared in summary.identical.items()
        if is_spared
    ]
    if (stop := summary.stop) and (stop.is_failure or summary.lacks_cases):
        verdict: Verdict = "failed" if stop.is_failure else "undecided"
        faulty = [*SIDES] if stop.is_failure else []
        judgements.append(
            Judgement(EVERY_CASE, TIME, "s", "lower", verdict, note=stop.reason, faulty=faulty)
        )
    cases = [CaseResult(**place, axes=axes, **vars(found)) for found in judgements]
    _comparison(heading, cases, [summary]).write(folder / COMPARISON)


def _about(task: MeasureTask, summary: ResultSummary, stored: Stored | None) -> str:
    cause = (
        "The baseline no longer builds" if task.fallback else "The baseline's files are not here"
    )
    if stored is None:
        return f"{cause}, and it was saved without this result. No comparison was made."
    if other := stored.other_machine(summary):
        return f"{cause}. Its stored numbers are from {other}, so no verdict is given."
    return f"{cause}, so its stored numbers are used, allowing for the noise between runs."


def gather_results(heading: Heading, results: Collection[str]) -> None:
    view = View(heading.id)
    folders = [view.root / result for result in results]
    parts = [Comparison.read(folder / COMPARISON) for folder in folders]
    cases = [case for part in parts for case in part.cases]
    summaries = [summary for part in parts for summary in part.results]
    launch_table.concatenate((folder / LAUNCHES for folder in folders), view.root / LAUNCHES)
    _comparison(heading, cases, summaries).write(view.root / COMPARISON)
    write_text(view.fingerprint, _fingerprint(heading, results))


def is_gathered(heading: Heading, results: Collection[str]) -> bool:
    """The whole was last made from just these results."""
    path = View(heading.id).fingerprint
    return path.exists() and path.read_text() == _fingerprint(heading, results)


def _fingerprint(heading: Heading, results: Collection[str]) -> str:
    return digest(__version__, heading.model_dump(), list(results))


def _comparison(
    heading: Heading, cases: list[CaseResult], results: list[ResultSummary]
) -> Comparison:
    return Comparison(
        **dict(heading),
        measuring_seconds=sum(result.measuring_seconds for result in results),
        launches=sum(result.launches for result in results),
        cases=worst_first(cases),
        results=results,
    )
