"""abreast status."""

import time
from collections.abc import Iterator

from abreast.engine import batch
from abreast.errors import InputError
from abreast.files import is_locked
from abreast.reports.formatting import duration, printable
from abreast.results.layout import BATCH_LOG, LATEST, PAGE, RESULTS, View
from abreast.scheduling.board import Board


def run() -> None:
    """Of this folder's latest comparison, and of any other that is under way."""
    latest = LATEST.resolve().name
    views = [View(path.name) for path in sorted(RESULTS.glob("*-vs-*"))]
    shown = []
    for view in views:
        board = Board.of(view)
        is_running = is_locked(view.lock)
        queued = board and not is_running and "answer" not in board.facts and batch.state_of(board)
        if board and (is_running or queued or view.id == latest):
            head, *rest = _lines(view, board, queued or None, is_running=is_running)
            shown.append("\n  ".join(map(printable, [f"{view.root}: {head}", *rest])))
    if not shown:
        raise InputError("No comparison was started in this folder. Run this where you ran it.")
    print("\n\n".join(shown))


def _lines(
    view: View, board: Board, queued: tuple[str, str] | None, *, is_running: bool
) -> Iterator[str]:
    facts = board.facts
    job = facts.get("batch_job")
    if "answer" in facts:
        yield f"finished, with exit status {facts['status']}"
        yield facts["answer"]
        yield f"Report: {view.root / PAGE}"
        return
    if is_running and "started" in facts:
        where = f"Slurm job {job}" if job else facts["process"]
        yield f"running for {duration(time.time() - facts['started'])}, as {where}"
    elif queued:
        yield f"Slurm job {job} is {queued[0].lower()}" + f" ({queued[1]})" * (queued[1] != "None")
    elif facts.get("finished"):
        yield "finished its target; 'compare' prints the table"
    else:
        yield "starting" if is_running else "stopped before its report; the same command continues"
    for kind in ("builds", "results"):
        if due := facts.get(kind):
            ended = [board.ended[name] for name in due if name in board.ended]
            stopped = sum(map(bool, ended))
            line = f"{kind:<8} {len(ended) - stopped:,} of {len(due):,} done"
            line += f", {stopped:,} stopped" if stopped else ""
            stored = facts["stored"] if kind == "results" else 0
            yield line + (f"; {stored:,} more were stored" if stored else "")
    yield from board.sayings.values() if is_running else ()
    if job:
        yield f"Output: {view.root / BATCH_LOG}"
