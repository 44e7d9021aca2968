"""From a series in the store to a result's table of launches."""

from dataclasses import asdict

from abreast import __version__
from abreast.files import digest, writing
from abreast.measuring.journal import Journal
from abreast.measuring.progress import budget_to_decide
from abreast.measuring.series import Series
from abreast.measuring.task import MeasureTask
from abreast.results import launch_table
from abreast.results.comparison import Heading, JsonFile, ResultSummary, Stop
from abreast.results.details import Collector
from abreast.results.layout import DETAILS, LAUNCHES, SERIES, View
from abreast.verdicts.table import Row

_UNSEEN = Stop("this machine sees none of its launches. Check that all nodes share the store")


class Parsed(JsonFile):
    """series.json: what the table of launches cannot say."""

    fingerprint: str
    is_final: bool
    """Another job would add nothing."""
    summary: ResultSummary


def fingerprint(task: MeasureTask, heading: Heading, journal_size: int | None = None) -> str:
    """Changes whenever parsing and comparing again could give another result."""
    size = Journal(task.series).size if journal_size is None else journal_size
    subject = task.subject
    rules = {metric: asdict(rule) for metric, rule in task.rules.items()}
    question = [rules, task.budget, task.selection, subject.settings.direction]
    return digest(__version__, heading.model_dump(), str(task.series), size, question, subject.axes)


def parse_result(task: MeasureTask, heading: Heading, result: str, stop: Stop | None) -> None:
    folder = View(heading.id).root / result
    subject = task.subject
    names = (subject.platform.name, subject.benchmark, subject.variant)
    size_before_reading = Journal(task.series).size
    collector = Collector(task)
    with writing(folder / LAUNCHES) as file:
        table = launch_table.Writer(file, names)

        def add(row: Row) -> None:
            table.add(row)
            collector.add_row(row)

        series = Series(task, add, on_launch=collector.add_launch)
    collector.details().write(folder / DETAILS)
    last_job = series.jobs[-1] if series.jobs else None
    sides = series.survey.sides if series.survey else {}
    stop = (stop if series.needs_measuring else None) if series.survey else stop or _UNSEEN
    is_launched = series.survey and series.selected.keys() <= series.ledger.cases.keys()
    first_rule, *_ = task.rules.values()
    summary = ResultSummary(
        platform=names[0],
        benchmark=names[1],
        variant=names[2],
        threshold=first_rule.threshold,
        resolution=first_rule.resolution,
        resolutions={metric: rule.resolution for metric, rule in task.rules.items()},
        budget_seconds=task.budget,
        budget_to_decide=budget_to_decide(series),
        measuring_seconds=series.seconds,
        launches=series.launches,
        case_count=len(series.included),
        measured_at=last_job.started if last_job else None,
        machine=last_job.machine if last_job else None,
        program_sha256={
            "/".join(filter(None, [side, name])): part.program_sha256
            for side, found in sides.items()
            for name, part in (found.programs or {"": found}).items()
        },
        own_names={
            side: {case: name for case, name in own.items() if name != case}
            for side, own in series.own_names.items()
        },
        toolchains={side: found.toolchain for side, found in sides.items()},
        variables={side: found.variables for side, found in sides.items()},
        identical=series.survey.identical
        if series.survey and not (subject.sides or task.is_alone)
        else {},
        set_aside=series.set_aside,
        failures=series.failures,
        is_alone=task.is_alone,
        stop=stop,
        lacks_cases=bool(stop and not is_launched),
        series=task.series,
    )
    mark = fingerprint(task, heading, size_before_reading)
    Parsed(fingerprint=mark, is_final=not series.needs_measuring, summary=summary).write(
        folder / SERIES
    )
