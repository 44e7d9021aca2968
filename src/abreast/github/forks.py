"""Keeps a stranger's run from all that trusted runs read."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from abreast.files import digest
from abreast.github import credentials, runner, workspace
from abreast.github.request import Request
from abreast.history.archive import Archive
from abreast.history.project import Project
from abreast.machines import sandbox, turns
from abreast.machines.sandbox import Sandbox
from abreast.machines.turns import Ticket
from abreast.planning.baselines import SAVED
from abreast.results.layout import RESULTS
from abreast.settings.placeholders import literal


@dataclass(frozen=True)
class Conditions:
    """Under which a comparison runs."""

    prefix: list[str]
    settings: list[str]
    variables: dict[str, str]
    archive: Archive


@contextmanager
def isolated(
    request: Request, project: Project, given: Conditions, *, on_cluster: bool
) -> Iterator[Conditions]:
    # A new store each time: planning starts the compilers that a project names, even from there.
    store = workspace.throwaway_store(request)
    own_key = digest(runner.repository(), request.pull or request.asked)
    archive = Archive(project.store.root / "forks" / own_key)
    for folder in (store / "repositories", store / workspace.LFS, archive.folder):
        folder.mkdir(parents=True, exist_ok=True)
    history = json.dumps({"folder": literal(str(archive.folder)), "branch": None})
    settings = [f"store={literal(str(store))}", f"history={history}"]
    conditions = Conditions([], settings, credentials.for_strangers(given.variables), archive)
    with ExitStack() as held:
        if project.loaded.config.github.sandbox:
            conditions = _confined(request, project, conditions, store, on_cluster=on_cluster)
            if not on_cluster:
                held.enter_context(_whole_machine(request))
        _lend_baseline(request, project.archive, conditions)
        yield conditions


def _confined(
    request: Request, project: Project, conditions: Conditions, store: Path, *, on_cluster: bool
) -> Conditions:
    tree = workspace.tree_of(request)
    hidden = [Path.home(), project.store.root, project.archive.folder, *_runners_folders()]
    lent = [Path(name).expanduser().resolve() for name in project.loaded.config.github.readable]
    profiles = [Path.home() / ".config/snakemake"] * on_cluster
    main = Sandbox(
        hidden=hidden,
        readable=[*lent, *profiles, tree / ".git"],
        writable=[tree, store, conditions.archive.folder],
        reaches_slurm=on_cluster,
    )
    main.require()
    variables = conditions.variables | {"TMPDIR": str(sandbox.SCRATCH)}
    variables |= {"ABREAST_TURNS": str(sandbox.SCRATCH / "turns")}
    variables |= {"CARGO_HOME": str(store / "cargo")}
    if on_cluster:
        # Nothing that the submitting process obeys, such as git's settings, is a job's to write.
        jobs = Sandbox(
            hidden=hidden,
            readable=[*lent, tree, store / "repositories", store / workspace.LFS],
            writable=[tree / RESULTS, store],
        )
        variables[sandbox.FOR_JOBS] = jobs.model_dump_json()
    return replace(conditions, prefix=main.prefix(), variables=variables)


def _runners_folders() -> list[Path]:
    """They hold its credentials, and the code of the steps to come."""
    named = [Path(runner.variable(name)) for name in ("RUNNER_TEMP", "GITHUB_WORKSPACE")]
    above = (parent for path in named for parent in path.parents)
    return [
        *named,
        *(one for one in above if (one / ".runner").exists() or one.name == "_work"),
    ]


@contextmanager
def _whole_machine(request: Request) -> Iterator[None]:
    """From outside, since the queue is not a stranger's to write."""
    ticket = Ticket("alone", runner.run_url(), f"Measuring {request.candidate[:10]}")
    with turns.turn(ticket, lambda _: None):
        yield


def _lend_baseline(request: Request, trusted: Archive, conditions: Conditions) -> None:
    """Written from inside, since an earlier run may have left links there."""
    if file := trusted.baseline_file(str(request.baseline).removeprefix(SAVED)):
        copy = conditions.archive.folder / file.relative_to(trusted.folder)
        script = 'mkdir -p "$(dirname "$0")" && cat >"$0"'
        argv = [*conditions.prefix, "sh", "-c", script, str(copy)]
        subprocess.run(argv, input=file.read_bytes(), env=conditions.variables, cwd="/", timeout=60)
