"""Takes a build through checkout, configure and build. A stage counts only once it is stamped."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from abreast.builds import system_for
from abreast.builds.system import Context, Step
from abreast.builds.task import BuildTask, build_context
from abreast.errors import InputError
from abreast.files import locked, write_text
from abreast.machines import environment, processes
from abreast.sources.checkout import check_out

Stage = Literal["checkout", "configure", "build"]
STAGES: tuple[Stage, ...] = ("checkout", "configure", "build")


@dataclass(frozen=True)
class BuildFailure:
    reason: str
    log: str


def remaining(task: BuildTask) -> list[Stage]:
    """The stages still to run. A failed or interrupted build starts again from its checkout."""
    stages = STAGES if task.recipe else STAGES[:1]
    if _stamp(task.root, "running").exists():
        return list(stages)
    return [stage for stage in stages if not _stamp(task.root, stage).exists()]


def is_built(root: Path) -> bool:
    return _stamp(root, "build").exists()


def has_failed(task: BuildTask) -> bool:
    return _stamp(task.root, "failed").exists()


def failure(task: BuildTask) -> BuildFailure | None:
    """Why the build cannot be used, if it cannot."""
    if not remaining(task):
        return None
    try:
        reason, _, log = _stamp(task.root, "failed").read_text(encoding="utf-8").partition("\n")
    except FileNotFoundError:
        return BuildFailure("the build did not finish", "")
    return BuildFailure(reason, f"{log.rstrip()}\nWhole log: {task.folders.log}".lstrip())


def advance(
    task: BuildTask, until: Stage, *, jobs: int = 1, on_wait: Callable[[], object] = lambda: None
) -> None:
    """Runs the missing stages up to `until`. A failure is recorded, not raised."""
    with locked(task.root.with_suffix(".lock"), on_wait=on_wait):
        if until != "checkout" and has_failed(task):
            return
        for stage in remaining(task):
            if STAGES.index(stage) > STAGES.index(until) or not _run_stage(task, stage, jobs):
                return


def _run_stage(task: BuildTask, stage: Stage, jobs: int) -> bool:
    folders = task.folders
    if stage == "checkout":
        _start_afresh(task)
    _stamp(task.root, "running").touch()
    with folders.log.open("a+b") as log:
        try:
            problem = _work(task, stage, jobs, log)
        except InputError as error:
            problem = BuildFailure("see the log", str(error))
    if problem:
        write_text(_stamp(task.root, "failed"), f"{stage} failed: {problem.reason}\n{problem.log}")
        return False
    _stamp(task.root, "running").rename(_stamp(task.root, stage))
    return True


def _start_afresh(task: BuildTask) -> None:
    # Stamps go first, so that a kill halfway leaves nothing that looks finished.
    for stage in reversed(STAGES):
        _stamp(task.root, stage).unlink(missing_ok=True)
    if task.root.exists():
        shutil.rmtree(task.root)
    task.folders.build.mkdir(parents=True)


def _work(task: BuildTask, stage: Stage, jobs: int, log: BinaryIO) -> BuildFailure | None:
    if stage == "checkout" or task.recipe is None:
        check_out(task.trees, task.folders.source)
        return None
    context = build_context(task.folders, task.recipe, task.platform, task.platform.scope(), jobs)
    system = system_for(task.recipe)
    for step in system.configure(context) if stage == "configure" else system.build(context):
        if reason := _run_step(step, context, log):
            output = environment.redact(
                processes.tail(log), environment.secrets(context.environment)
            )
            return BuildFailure(f"{Path(step.argv[0]).name} {reason}", output)
    return None


def _run_step(step: Step, context: Context, log: BinaryIO) -> str | None:
    with ExitStack() as files:
        stdout = files.enter_context(step.stdout.open("wb")) if step.stdout else None
        env = {**context.environment, **step.env}
        ended = processes.run(
            step.argv, cwd=step.cwd, env=env, log=log, stdout=stdout, spare_daemons=True
        )
    return ended.failure


def _stamp(root: Path, name: str) -> Path:
    return root / f"{name}.stamp"
