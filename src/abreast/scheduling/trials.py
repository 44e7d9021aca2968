"""Tiny jobs that look at a node. As a script, this is such a job."""

import os
import shlex
import socket
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter

from abreast.builds import identity
from abreast.builds.task import BuildTask
from abreast.errors import InputError
from abreast.files import is_locked, write_text
from abreast.machines import gpus, tools
from abreast.machines.platform import ResolvedPlatform
from abreast.results.comparison import Stop
from abreast.scheduling.requests import Request, Site
from abreast.scheduling.supervisor import Errand, Job, Supervisor

_MARK = "findings: "
_MINUTES = 2


@dataclass(frozen=True)
class Questions:
    platforms: list[ResolvedPlatform] = field(default_factory=list)
    """Those that would measure there."""
    builds: list[BuildTask] = field(default_factory=list)
    locks: list[Path] = field(default_factory=list)
    """Those that the asking process holds."""


@dataclass
class Findings:
    host: str = ""
    architectures: dict[str, list[str]] = field(default_factory=dict)
    """By GPU platform."""
    problems: list[str] = field(default_factory=list)
    stop: Stop | None = None
    """Why no job answered."""


@dataclass(eq=False)
class _Trial(Errand):
    log: Path
    findings: Findings | None = None

    def is_finished(self) -> bool:
        _, mark, rest = self.log.read_text(encoding="utf-8", errors="replace").rpartition(_MARK)
        if mark and "\n" in rest:
            self.findings = TypeAdapter(Findings).validate_json(rest.partition("\n")[0])
        return self.findings is not None

    def give_up(self, stop: Stop) -> None:
        last = self.jobs[0]
        if last.state in ("COMPLETED", "FAILED") and not stop.log:
            stop = Stop(f"its job wrote nothing to {self.log.parent}. Use storage that nodes share")
        self.findings = Findings(stop=stop)


def run(site: Site, asked: Sequence[tuple[Request, Questions]], folder: Path) -> list[Findings]:
    """All at once. Their logs go to `folder`."""
    supervisor, trials = Supervisor(_say), []
    for number, (request, questions) in enumerate(asked, 1):
        trial = _Trial("A short job", folder / f"trial{number}.log")
        write_text(trial.log, "")
        text = TypeAdapter(Questions).dump_json(questions, exclude_defaults=True).decode()
        script = f"exec {shlex.quote(sys.executable)} -m {__name__} <<'END'\n{text}\nEND"
        brief = replace(request, most_minutes=min(_MINUTES, request.most_minutes))
        options = partial(site.options, brief)
        job = Job(f"trial{number}", brief, _MINUTES, options, script, trial.log, most_mishaps=1)
        supervisor.add(trial, job)
        trials.append(trial)
    try:
        while supervisor.errands:
            supervisor.step()
            time.sleep(0.1)
    finally:
        supervisor.close()
    return [trial.findings or Findings() for trial in trials]


def look(questions: Questions) -> Findings:
    """At this machine."""
    found = Findings(os.environ.get("SLURMD_NODENAME") or socket.gethostname())
    found.problems += filter(None, map(_problem_of_lock, questions.locks))
    for platform in questions.platforms:
        try:
            env, gpu = platform.scope_for_launches().environment, platform.settings.gpu
            if gpu and gpu.api != "intel":
                found.architectures[platform.name] = gpus.architectures(gpu.api, env)
        except InputError as error:
            found.problems.append(f"{platform.name}: {error}")
    for task in questions.builds:
        try:
            tools.require("git", os.environ)
            identity.recipe_key(task, task.context(task.platform.scope()))
        except InputError as error:
            found.problems.append(f"{task.label}: {error}")
    return found


def _problem_of_lock(path: Path) -> str | None:
    if not path.exists():
        return f"it cannot see {path.parent}. Use storage that all nodes share."
    if not os.access(path.parent, os.W_OK):
        return f"it cannot write {path.parent}. Use storage that jobs may write."
    try:
        if is_locked(path):
            return None
    except OSError as error:
        return f"file locks fail in {path.parent}: {error.strerror}. Use other storage."
    return (
        f"file locks in {path.parent} do not reach it. "
        "Use storage that is not mounted with 'nolock', 'local_lock' or 'localflock'."
    )


def _say(_: str, text: str | None) -> None:
    if text and text.endswith(")"):  # Slurm has named a reason.
        print(f"{text}.", file=sys.stderr)


if __name__ == "__main__":
    findings = look(TypeAdapter(Questions).validate_json(sys.stdin.read()))
    print(_MARK + TypeAdapter(Findings).dump_json(findings).decode())
