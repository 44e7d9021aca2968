"""The files that a criterion result leaves unasked."""

from pathlib import Path

from abreast.exports.files import write
from abreast.exports.sheet import Sheet
from abreast.harnesses.criterion import Criterion
from abreast.measuring.task import MeasureTask
from abreast.results.comparison import Heading
from abreast.results.layout import View, result_path
from abreast.verdicts.table import BASELINE, CANDIDATE


def leave(task: MeasureTask, heading: Heading, result: str) -> None:
    if files := left_by(task, heading, result):
        write(Sheet.read(View(heading.id).root / result), files)


def left_by(task: MeasureTask, heading: Heading, result: str) -> dict[str, Path]:
    """By format: what a result leaves for its harness's own tools."""
    if not isinstance(task.harness, Criterion):
        return {}
    folder, benchmark = View(heading.id).root / result, task.subject.benchmark
    revisions = {BASELINE: heading.baseline, CANDIDATE: heading.candidate}
    tags = {s: f"{r.commit}{'-dirty' if r.dirty else ''}" for s, r in revisions.items() if r.commit}
    is_shared = len({*tags.values()}) < len(tags)
    files = {}
    for side in revisions:
        tag = "-".join(
            filter(None, [tags.get(side), side if is_shared or side not in tags else ""])
        )
        files[f"cargo-criterion:{side}"] = folder / f"{result_path(benchmark)}-{tag}.json"
        files[f"critcmp:{side}"] = folder / "critcmp" / f"{side}.json"
    return files
