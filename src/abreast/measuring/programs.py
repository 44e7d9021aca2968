"""Finds the programs of one side of a result: its command, a glob's, CTest's or a cargo bench."""

import glob
import os
import re
import shlex
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from abreast.builds import ctest
from abreast.builds.ctest import CTest
from abreast.builds.system import Program
from abreast.builds.systems.cargo import gpu_variables
from abreast.builds.task import BuildTask
from abreast.errors import did_you_mean
from abreast.harnesses.harness import Harness
from abreast.measuring.command import SideCommand, resolve
from abreast.measuring.task import Subject
from abreast.settings.placeholders import Command, Scope

_FIRST_WORD = re.compile(r"""\s*((?:"[^"]*"|'[^']*'|[^\s"'=|&;<>()`])+)(?!\S)(.*)""", re.DOTALL)
_LIBRARY = re.compile(r".*\.so(\.\d+)*")


class AbsentError(Exception):
    """This side does not have the benchmark."""


@dataclass(frozen=True)
class Finder:
    subject: Subject
    harness: Harness
    build: BuildTask
    scope: Scope
    """The platform's."""
    output: Path

    def programs(self) -> dict[str, SideCommand]:
        """By name, which is empty for a benchmark's only program."""
        settings = self.subject.settings
        if settings.ctest:
            return self._tests(settings.ctest)
        template = settings.command or self.harness.default_command
        if template is None:
            return {"": self._resolve(self._bench())}
        if (matches := self._matches(template)) is not None:
            return matches
        command = self._resolve()
        program = command.own_file
        if program is None or command.command.script or not program.exists():
            return {"": command}
        words = command.words
        args = words[next(i for i, word in enumerate(words) if command.cwd / word == program) + 1 :]
        if (suite := self.harness.suite(program, args)) is None:
            return {"": command}
        return {name: replace(command, command=Command(w), args=[]) for name, w in suite.items()}

    def _resolve(self, program: Program | None = None) -> SideCommand:
        scope, recipe = self.scope, self.build.recipe
        if recipe and recipe.cargo:
            scope = scope.with_variables(gpu_variables(self.subject.platform))
        command = resolve(self.subject, self.build.folders, scope, self.output, program)
        return replace(command, container=self.build.container(scope, self.output.parent))

    def _bench(self) -> Program:
        if self.build.recipe is None:
            raise AbsentError("the package does not exist")
        recipe, settings = self.build.recipe, self.subject.settings
        context = self.build.context(self.scope)
        benches = recipe.system.programs(context)
        name = self.scope.text(settings.bench) if settings.bench else self.subject.benchmark
        if name not in benches and not settings.bench and len(benches) == 1:
            [name] = benches
        if name not in benches:
            advice = did_you_mean(name, benches) if benches else "The crate has no bench."
            raise AbsentError(f"the build has no bench '{name}'. Set 'bench'. {advice}".rstrip("."))
        bench = benches[name]
        program, env = self.harness.bench_command(Path(bench.argv[0]), self.scope.environment)
        return Program([program], bench.cwd, bench.env | env)

    def _tests(self, settings: CTest) -> dict[str, SideCommand]:
        folder = self.build.folders.build / self.scope.text(settings.folder)
        found = ctest.tests(
            folder, settings, self.scope.environment, self.build.container(self.scope)
        )
        if not found:
            raise AbsentError("CTest has no such test that was built. Check 'ctest' and the build")
        return {name: self._resolve(test) for name, test in found.items()}

    def _matches(self, template: str | list[str]) -> dict[str, SideCommand] | None:
        """Where the command's first word is a glob: one command for each executable."""
        first = _first_word(template)
        if not re.search(r"[*?]", first):
            return None
        plain = self._resolve()
        scope = self.build.folders.enter(self.scope)
        literal = Scope(
            *({k: glob.escape(v) for k, v in one.items()} for one in (scope.names, plain.env))
        )
        found = glob.glob(literal.text(first), root_dir=plain.cwd, recursive=True)  # noqa: PTH207
        paths = sorted(filter(_is_executable, (plain.cwd / path for path in found)))
        namesakes = Counter(path.name for path in paths)
        commands = {}
        for path in paths:
            own = path.name if namesakes[path.name] == 1 else f"{path.parent.name}/{path.name}"
            if own in commands:
                own = os.path.relpath(path, os.path.commonpath(paths))
            if name := self.harness.program_name(own, plain.words):
                command = _with_program(template, path)
                settings = self.subject.settings.model_copy(update={"command": command})
                commands[name] = replace(
                    self, subject=replace(self.subject, settings=settings)
                )._resolve()
        if not commands:
            among = f" among {len(paths)}, such as {paths[0].name}" if paths else ""
            raise AbsentError(
                f"no executable matches {first}{among}. Check it, 'args' and the build"
            )
        return commands


def _first_word(template: str | list[str]) -> str:
    if isinstance(template, list):
        return template[0]
    found = _FIRST_WORD.match(template)
    return "".join(shlex.split(found[1].replace("\\", "\\\\"))) if found else ""


def _with_program(template: str | list[str], path: Path) -> str | list[str]:
    word = str(path).replace("$", "$$")
    if isinstance(template, list):
        return [word, *template[1:]]
    return _FIRST_WORD.sub(lambda found: shlex.quote(word) + found[2], template, count=1)


def _is_executable(path: Path) -> bool:
    return path.is_file() and os.access(path, os.X_OK) and not _LIBRARY.fullmatch(path.name)
