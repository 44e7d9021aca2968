"""The second job: measures what was asked for. It has no token, and posts nothing."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from abreast.errors import ExitStatus, InputError
from abreast.github import credentials, forks, outcome, reply, runner, workspace
from abreast.github.forks import Conditions
from abreast.github.outcome import Outcome
from abreast.github.request import Request
from abreast.history import branch
from abreast.history.project import Project
from abreast.machines import environment, processes

_LOG_LINES, _LONGEST_LINE, _MOST_PRINTED = 40, 10_000, 2**20


def measure(request: Request, profile: str | None, folder: Path) -> None:
    """Whatever comes of it is data for the next job."""
    folder = folder.resolve()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        found = _outcome(request, profile, folder)
    except InputError as error:
        print(error)
        found = Outcome(status=ExitStatus.BAD_INPUT, log=str(error))
    found.keep(folder)
    runner.add_to_summary(
        reply.Reply.checked(request, "success", found).fitting(runner.MOST_SUMMARY_BYTES)
    )
    if not request.is_trusted and workspace.tree_of(request).exists():
        outcome.keep_build_logs(workspace.throwaway_store(request), folder)
        workspace.clear(request)


def _outcome(request: Request, profile: str | None, folder: Path) -> Outcome:
    project, tree = workspace.open_project(request), workspace.tree_of(request)
    options = [f"--profile={profile}"] if profile else []
    options += [f"--config={setting}" for setting in request.settings]
    with _conditions(request, project, on_cluster=bool(profile)) as conditions:
        if request.baseline is None:
            status, printed, log = _run(request, conditions, ["nightly", *options])
            _run(request, conditions, ["history", f"--output={folder / 'dashboard'}"], bare=True)
            found = Outcome(status=status, log=log, nightly=printed)
        else:
            saved_before = conditions.archive.baseline_file(request.save or "")
            options += [f"--config=baseline={request.baseline}"]
            options += [f"--config=candidate={request.candidate}"]
            status, _, log = _run(request, conditions, ["compare", *options])
            comparison, setups = outcome.collect(tree, folder)
            # Whatever a sandbox or Python exits with, it is no verdict.
            status = status if comparison or status == ExitStatus.BAD_INPUT else ExitStatus.FAILED
            is_saved = conditions.archive.baseline_file(request.save or "") != saved_before
            found = Outcome(
                status=status, log=log, is_saved=is_saved, comparison=comparison, setups=setups
            )
    if request.is_trusted and request.history_branch:
        branch.copy_unpushed(
            project.archive.folder, project.repository.git, folder / outcome.HISTORY
        )
    return found


def _conditions(
    request: Request, project: Project, *, on_cluster: bool
) -> AbstractContextManager[Conditions]:
    # The posting job pushes the history.
    settings = ["history={branch: null}"] if request.history_branch else []
    usual = Conditions([], settings, credentials.without_token(os.environ), project.archive)
    if request.is_trusted:
        return nullcontext(usual)
    return forks.isolated(request, project, usual, on_cluster=on_cluster)


def _run(
    request: Request, conditions: Conditions, words: Sequence[str], *, bare: bool = False
) -> tuple[ExitStatus, str, str]:
    """Its status, what it printed, and the end of its messages."""
    # -P, since the current folder holds the project's files.
    argv = [*conditions.prefix, sys.executable, "-P", "-m", "abreast", *words]
    argv += [f"--configfile={request.configfile}"] if request.configfile else []
    argv += [f"--config={setting}" for setting in conditions.settings if not bare]
    messages: deque[str] = deque(maxlen=_LOG_LINES)
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            argv,
            cwd=workspace.tree_of(request),
            env=conditions.variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            preexec_fn=processes.end_with_parent,
        ) as process,
    ):
        assert process.stderr
        try:
            while line := process.stderr.readline(_LONGEST_LINE):
                print(line, end="", flush=True)
                messages.append(line)
            code = process.wait()
        finally:
            process.terminate()
        printed = processes.tail(output, _MOST_PRINTED)
    print(printed, flush=True)
    log = environment.redact("".join(messages), environment.secrets(os.environ))
    # Python itself exits with 1 when it crashes.
    is_own = code in set(ExitStatus) and "Traceback (most recent" not in log
    return ExitStatus(code) if is_own else ExitStatus.FAILED, printed, log
