"""Finds out, at the start of a job, whether each side can run and which cases it has."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from abreast.builds import stages
from abreast.config.placeholders import Scope
from abreast.errors import InputError
from abreast.files import file_digest
from abreast.harnesses.harness import OutputError
from abreast.machines.hardware import Machine
from abreast.measuring.command import NoSuchBenchError, resolve_built
from abreast.measuring.journal import Launch, SideSurvey, Survey
from abreast.measuring.launcher import Launcher, ListingError, Order
from abreast.measuring.series import matching_name
from abreast.measuring.task import MeasureTask
from abreast.verdicts.table import PEAK_MEMORY, SIDES


@dataclass
class Findings:
    sides: dict[str, SideSurvey] = field(default_factory=dict)
    launchers: dict[str, Launcher] = field(default_factory=dict)
    launches: list[Launch] = field(default_factory=list)
    """Where the harness cannot list its cases, one whole launch a side tells them."""

    @property
    def record(self) -> Survey:
        return Survey({side: self.sides.get(side, SideSurvey()) for side in SIDES})


def survey(task: MeasureTask, machine: Machine, output: Path) -> Findings:
    findings = Findings(_obstacles(task, machine))
    if findings.sides:
        return findings
    try:
        absent = _prepare_launchers(task, output, findings)
    except InputError as error:
        return Findings(dict.fromkeys(SIDES, SideSurvey(failure=str(error).rstrip("."))))
    # A benchmark that only one side has is added or removed, not broken.
    if len(absent) == len(SIDES):
        return Findings({side: SideSurvey(failure=reason) for side, reason in absent.items()})
    for side, launcher in findings.launchers.items():
        program = launcher.command.own_file
        sha256 = file_digest(program) if program and program.is_file() else None
        findings.sides[side] = replace(_cases(side, launcher, findings), program_sha256=sha256)
    _refuse_empty_filter(task, findings)
    return findings


def _obstacles(task: MeasureTask, machine: Machine) -> dict[str, SideSurvey]:
    failures = {side: stages.failure(build) for side, build in task.builds.items()}
    if any(failures.values()):
        return {side: SideSurvey(failure=f.reason, log=f.log) for side, f in failures.items() if f}
    gpu = task.subject.platform.settings.gpu
    if gpu and machine.slurm_job and machine.visible_gpus is not None:
        granted = len([device for device in machine.visible_gpus.split(",") if device])
        if granted < gpu.count:
            reason = f"the job sees {granted} of the {gpu.count} GPUs it needs. Check its resources"
            return dict.fromkeys(SIDES, SideSurvey(failure=reason))
    return {}


def _prepare_launchers(task: MeasureTask, output: Path, findings: Findings) -> dict[str, str]:
    """Returns the sides that lack the benchmark, and how that shows."""
    scopes: dict[str, Scope] = {}
    absent, commands = {}, {}
    for side, build in task.builds.items():
        subject = task.subject.on(side)
        if subject.platform.name not in scopes:
            scopes[subject.platform.name] = subject.platform.scope()
        try:
            commands[side] = resolve_built(subject, build, scopes[subject.platform.name], output)
        except NoSuchBenchError as error:
            absent[side] = str(error)
    missing = {s: c for s, c in commands.items() if c.own_file and not c.own_file.exists()}
    for side, command in commands.items():
        # If neither side has the file, a shell may still know better where it is.
        if side in missing and (command.command.script is None or len(missing) < len(SIDES)):
            absent[side] = f"there is no {command.own_file}. Check 'command', 'cwd' and the build"
        else:
            findings.launchers[side] = Launcher(
                command, task.harness, output, task.timeout, PEAK_MEMORY in task.rules
            )
    return absent


def _cases(side: str, launcher: Launcher, findings: Findings) -> SideSurvey:
    try:
        if launcher.harness.can_select:
            return SideSurvey(launcher.list_cases(), startup_seconds=launcher.startup_seconds)
    except ListingError as error:
        return SideSurvey(failure=str(error), log=error.log)
    launch = launcher.launch(Order(side))
    findings.launches.append(launch)
    if launch.failure:
        return SideSurvey(failure=launch.failure, log=launch.log)
    try:
        return SideSurvey(list(dict.fromkeys(r.case for r in launcher.harness.read(launch.files))))
    except OutputError as error:
        return SideSurvey(failure=f"the output {error}", log=launch.log)


def _refuse_empty_filter(task: MeasureTask, findings: Findings) -> None:
    sides = findings.sides
    cases = [matching_name(n, task.commits[side]) for side in sides for n in sides[side].cases]
    if cases and not any(map(task.includes, cases)):
        reason = f"the benchmark's 'filter' matches none of its cases, such as {cases[0]}"
        findings.sides = {side: replace(found, failure=reason) for side, found in sides.items()}
