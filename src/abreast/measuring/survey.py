"""Finds out, at the start of a job, whether each side can run and which cases it has."""

import functools
import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from abreast.builds import stages, toolchain
from abreast.errors import InputError
from abreast.files import digest, file_digest
from abreast.harnesses.content import Content, OutputError
from abreast.harnesses.harness import ListingError
from abreast.machines import environment
from abreast.measuring import obstacles
from abreast.measuring.command import SideCommand
from abreast.measuring.journal import Launch, SideSurvey, Survey
from abreast.measuring.launcher import Launcher, Order
from abreast.measuring.libraries import finds_its_libraries, own_binaries, with_own_libraries
from abreast.measuring.programs import AbsentError, Finder
from abreast.measuring.task import MeasureTask
from abreast.verdicts.table import BASELINE, CANDIDATE, PEAK_MEMORY, SIDES


@dataclass
class Findings:
    sides: dict[str, SideSurvey] = field(default_factory=dict)
    launchers: dict[str, dict[str, Launcher]] = field(default_factory=dict)
    """By program, then by side."""
    launches: defaultdict[str, list[Launch]] = field(default_factory=lambda: defaultdict(list))
    """By program. Where the harness cannot list its cases, one whole launch a side tells them."""

    @property
    def environments(self) -> dict[str, Mapping[str, str]]:
        """Of a launch, by side."""
        return {s: one.command.env for own in self.launchers.values() for s, one in own.items()}

    @property
    def record(self) -> Survey:
        return Survey({side: self.sides.get(side, SideSurvey()) for side in SIDES})


def survey(task: MeasureTask, output: Path, variables: Mapping[str, str]) -> Findings:
    if failures := obstacles.of_builds(task):
        return Findings(failures)
    try:
        commands, absent = _commands(task, output)
    except (InputError, ListingError) as error:
        log = error.log if isinstance(error, ListingError) else ""
        return Findings(dict.fromkeys(SIDES, SideSurvey(failure=str(error).rstrip("."), log=log)))
    # A benchmark that only one side has is added or removed, not broken.
    if len(absent) == len(SIDES):
        return Findings({side: SideSurvey(failure=reason) for side, reason in absent.items()})
    for programs in commands.values():
        programs |= {name: replace(c, env={**c.env, **variables}) for name, c in programs.items()}
    findings = Findings(launchers=_launchers(task, commands, output))
    sha256 = functools.cache(file_digest)  # Programs share libraries, and sides may share all.
    digests = _digests(task, findings.launchers, sha256)
    spared = _spared(task, digests)
    if spared != findings.launchers.keys() and (
        reason := obstacles.of_gpu(task, findings.environments)
    ):
        return Findings(dict.fromkeys(SIDES, SideSurvey(failure=reason)))
    for side, programs in commands.items():
        found = {}
        for name, command in programs.items():
            order, launcher = Order(side, program=name), findings.launchers[name][side]
            file = command.own_file
            found[name] = replace(
                SideSurvey(is_spared=True) if name in spared else _cases(order, launcher, findings),
                program_sha256=sha256(file) if file and file.is_file() else None,
                binaries=digests[name][side],
            )
        findings.sides[side] = replace(
            found.get("") or SideSurvey(programs=found),
            toolchain=toolchain.with_needs(task.builds[side].folders),
            variables=environment.worth_recording(next(iter(programs.values())).env),
        )
    for launchers in findings.launchers.values():
        _share_estimates(list(launchers.values()))
    _refuse_empty_filter(task, findings)
    return findings


def launches_nothing(task: MeasureTask) -> bool:
    """A build failed, or all of the benchmark is the same on both sides. Any machine can tell."""
    if any(map(stages.failure, task.builds.values())):
        return any(map(stages.has_failed, task.builds.values()))
    if not task.subject.settings.self_contained:
        return False
    with suppress(InputError, ListingError), tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "output")
        launchers = _launchers(task, _commands(task, output)[0], output)
        return (
            _spared(task, _digests(task, launchers, functools.cache(file_digest)))
            == launchers.keys()
        )
    return False


def _launchers(
    task: MeasureTask, commands: dict[str, dict[str, SideCommand]], output: Path
) -> dict[str, dict[str, Launcher]]:
    launchers: dict[str, dict[str, Launcher]] = {}
    for side, programs in commands.items():
        folders = task.builds[side].folders
        for name, command in zip(
            programs, with_own_libraries(programs.values(), folders), strict=True
        ):
            launchers.setdefault(name, {})[side] = Launcher(
                command,
                task.harness,
                output,
                task.timeout,
                PEAK_MEMORY in task.rules,
                binaries=own_binaries(command, folders),
            )
    return launchers


def _digests(
    task: MeasureTask, launchers: dict[str, dict[str, Launcher]], sha256: Callable[[Path], str]
) -> dict[str, dict[str, str | None]]:
    """None where it is not known what a program loads."""

    def of(side: str, one: Launcher) -> str | None:
        is_known = one.binaries and finds_its_libraries(one.command, task.builds[side].folders)
        return digest([sha256(path) for path in one.binaries]) if is_known else None

    return {name: {s: of(s, one) for s, one in own.items()} for name, own in launchers.items()}


def _spared(task: MeasureTask, digests: dict[str, dict[str, str | None]]) -> set[str]:
    """Variants and platforms differ in how they launch, so those are always measured."""
    if not task.subject.settings.self_contained or task.subject.sides:
        return set()
    return {
        name for name, own in digests.items() if own.get(BASELINE) == own.get(CANDIDATE) is not None
    }


def _commands(
    task: MeasureTask, output: Path
) -> tuple[dict[str, dict[str, SideCommand]], dict[str, str]]:
    """Each side's programs; and the sides that lack the benchmark, with how that shows."""
    absent, found = {}, {}
    for side, build in task.builds.items():
        subject = task.subject.on(side)
        scope = subject.platform.scope_for_launches()
        try:
            finder = Finder(subject, task.harness, build, scope, output)
            found[side] = finder.programs()
        except AbsentError as error:
            absent[side] = str(error)
    only = {side: programs[""] for side, programs in found.items() if "" in programs}
    missing = {s: c for s, c in only.items() if c.own_file and not c.own_file.exists()}
    for side, command in missing.items():
        # If neither side has the file, a shell may still know better where it is.
        if command.command.script is None or len(missing) < len(SIDES):
            absent[side] = f"there is no {command.own_file}. Check 'command', 'cwd' and the build"
            del found[side]
    is_plain_glob = task.subject.settings.command and not task.harness.default_command
    if is_plain_glob and all(len(programs) == 1 for programs in found.values()):
        # It may stand for one program whose name differs between builds.
        found = {side: dict.fromkeys([""], *one.values()) for side, one in found.items()}
    return found, absent


def _cases(order: Order, launcher: Launcher, findings: Findings) -> SideSurvey:
    try:
        if launcher.harness.can_select:
            return SideSurvey(launcher.list_cases(), startup_seconds=launcher.startup_seconds)
    except ListingError as error:
        return SideSurvey(failure=str(error), log=error.log)
    launch = launcher.launch(order)
    findings.launches[order.program].append(launch)
    if launch.failure:
        return SideSurvey(failure=launch.failure, log=launch.log)
    try:
        readings = launcher.harness.read(Content(launch.files))
    except OutputError as error:
        return SideSurvey(failure=f"the output {error}", log=launch.log)
    return SideSurvey(list(dict.fromkeys(reading.case for reading in readings)))


def _share_estimates(launchers: list[Launcher]) -> None:
    """Were each side launched by its own, the luck of one listing would stay in all launches."""
    for one, other in zip(launchers, reversed(launchers), strict=True):
        for name, listed in one.listed.items():
            if name in other.listed and other.listed[name].seconds > listed.seconds:
                one.listed[name] = replace(listed, seconds=other.listed[name].seconds)


def _refuse_empty_filter(task: MeasureTask, findings: Findings) -> None:
    sides = findings.sides
    cases = [task.matching_name(side, name) for side in sides for name in sides[side].program_of]
    if cases and not any(map(task.includes, cases)):
        reason = f"the benchmark's 'filter' matches none of its cases, such as {cases[0]}"
        findings.sides = {side: replace(found, failure=reason) for side, found in sides.items()}
