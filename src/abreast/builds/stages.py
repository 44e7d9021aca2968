"""Takes a build through checkout, configure and build. A stage counts only once it is stamped."""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from abreast.builds import compiler_cache, toolchain
from abreast.builds.identity import compilers_named_in
from abreast.builds.system import USUAL_TARGETS, BuildSystem, Context, Folders, Step
from abreast.builds.task import BuildTask
from abreast.errors import InputError
from abreast.files import give_up, is_locked, locked, require_room, write_text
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
    lacks_targets = not {*task.targets} <= {*_built_targets(task.root)}
    return [
        stage
        for stage in stages
        if not _stamp(task.root, stage).exists() or (stage == "build" and lacks_targets)
    ]


def is_built(root: Path) -> bool:
    return _stamp(root, "build").exists() and not _stamp(root, "running").exists()


def is_being_made(root: Path) -> bool:
    return is_locked(lock_of(root))


def has_failed(task: BuildTask) -> bool:
    return any(_stamp(root, "failed").exists() for root in (task.root, *task.needs.values()))


def is_hopeless(task: BuildTask) -> bool:
    """An earlier stage has failed, or a build that it needs is missing."""
    has_failed_itself = _stamp(task.root, "failed").exists() and not is_built(task.root)
    return has_failed_itself or bool(_failure_of_needs(task))


def failure(task: BuildTask) -> BuildFailure | None:
    """Why the build cannot be used, if it cannot."""
    return _failure_of_needs(task) or (_failure_at(task.root) if remaining(task) else None)


def advance(
    task: BuildTask, until: Stage, *, jobs: int = 1, on_wait: Callable[[], object] = lambda: None
) -> None:
    """Runs the missing stages up to `until`. A failure is recorded, not raised."""
    with locked(lock_of(task.root), on_wait=on_wait):
        if until != "checkout" and is_hopeless(task):
            return
        for stage in remaining(task):
            if STAGES.index(stage) > STAGES.index(until):
                return
            started = time.monotonic()
            if not _run_stage(task, stage, jobs):
                return
            if stage == "build":
                longest = max(time.monotonic() - started, task.longest_seconds)
                task.store.note_duration(task.family, "build", longest)


def remove(root: Path) -> None:
    # Stamps go first, so that a kill halfway leaves nothing that looks finished.
    for stage in reversed(STAGES):
        _stamp(root, stage).unlink(missing_ok=True)
    if root.exists():
        shutil.rmtree(root)


def lock_of(root: Path) -> Path:
    return root.with_suffix(".lock")


def _failure_at(root: Path) -> BuildFailure:
    try:
        reason, _, log = _stamp(root, "failed").read_text(encoding="utf-8").partition("\n")
    except FileNotFoundError:
        return BuildFailure("the build did not finish", "")
    return BuildFailure(reason, f"{log.rstrip()}\nWhole log: {Folders(root).log}".lstrip())


def _failure_of_needs(task: BuildTask) -> BuildFailure | None:
    for name, root in reversed(task.needs.items()):
        if not is_built(root):
            cause = _failure_at(root)
            return BuildFailure(
                f"it needs {name}, whose {cause.reason.removeprefix('the ')}", cause.log
            )
    return None


def _built_targets(root: Path) -> list[str]:
    try:
        return list(json.loads(_stamp(root, "build").read_bytes() or "null") or [USUAL_TARGETS])
    except FileNotFoundError:
        return []


def _run_stage(task: BuildTask, stage: Stage, jobs: int) -> bool:
    if stage == "checkout":
        remove(task.root)
        task.folders.build.mkdir(parents=True)
    # Further targets that fail must not spoil a finished build for those who use it.
    running = _stamp(task.root, "adding" if is_built(task.root) else "running")
    _stamp(task.root, "failed").unlink(missing_ok=True)
    running.write_text(json.dumps(sorted({*_built_targets(task.root), *task.targets})))
    with task.folders.log.open("a+b") as log:
        try:
            problem = _work(task, stage, jobs, log)
        except InputError as error:
            problem = BuildFailure("see the log", str(error))
    require_room(task.root)
    if problem:
        write_text(_stamp(task.root, "failed"), f"{stage} failed: {problem.reason}\n{problem.log}")
        return False
    running.rename(_stamp(task.root, stage))
    if stage == "build":
        write_text(task.store.family(task.family), str(task.root))
    return True


def _work(task: BuildTask, stage: Stage, jobs: int, log: BinaryIO) -> BuildFailure | None:
    if stage == "checkout" or task.recipe is None:
        check_out(task.trees, task.folders.source)
        return None
    context, system = task.context(task.platform.scope(), jobs), task.recipe.system
    if stage == "configure":
        if context.cache:
            own = (name for tree in task.trees for name in compilers_named_in(tree))
            compiler_cache.prepare(
                context, task.trees, task.family, [*system.named_compilers(context), *own]
            )
        system.prepare(context)
        return _run_steps(system.configure(context), context, log)
    if task.shares_work and not _built_targets(task.root):
        _start_from_sibling(task, system, context, log)
    after = task.recipe.after and Step(
        context.scope.command(task.recipe.after).argv(), task.folders.source
    )
    steps = [*system.build(context, task.targets), *([after] if after else [])]
    if not (problem := _run_steps(steps, context, log)):
        toolchain.record(system, context, task.recipe.source and task.trees[0].commit)
    return problem


def _start_from_sibling(
    task: BuildTask, system: BuildSystem, context: Context, log: BinaryIO
) -> None:
    """It only saves time, so after any trouble the build starts from nothing."""
    with _sibling(task) as sibling:
        try:
            steps = system.start_from(context, sibling) if sibling else []
            is_sound = not _run_steps(steps, context, log)
        except (OSError, ValueError, KeyError):
            is_sound = False
    if not is_sound:
        shutil.rmtree(task.folders.build)
        task.folders.build.mkdir()


@contextmanager
def _sibling(task: BuildTask) -> Iterator[Folders | None]:
    """The family's latest finished build, kept from changing."""
    with ExitStack() as held:
        found = None
        with suppress(OSError):
            root = Path(task.store.family(task.family).read_text(encoding="utf-8"))
            if root != task.root and root.name == task.root.name:
                held.enter_context(locked(lock_of(root), shared=True, on_wait=give_up))
                found = Folders(root) if is_built(root) else None
        yield found


def _run_steps(steps: list[Step], context: Context, log: BinaryIO) -> BuildFailure | None:
    cache = compiler_cache.variables(context) if context.cache else {}
    for step in steps:
        variables = {**context.environment, **cache, **step.env}
        argv, env = context.container.around(step.argv, step.cwd, variables)
        with ExitStack() as files:
            stdout = files.enter_context(step.stdout.open("wb")) if step.stdout else None
            ended = processes.run(
                argv, cwd=step.cwd, env=env, log=log, stdout=stdout, spare_daemons=True
            )
        if ended.failure:
            output = environment.redact(processes.tail(log), environment.secrets(variables))
            return BuildFailure(f"{Path(step.argv[0]).name} {ended.failure}", output)
    return None


def _stamp(root: Path, name: str) -> Path:
    return root / f"{name}.stamp"
