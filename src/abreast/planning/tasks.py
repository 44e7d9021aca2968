"""Gives each result its place in the store, by all that determines it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from abreast.builds.system import ANY_BUILD
from abreast.builds.task import BuildTask
from abreast.config.loading import LoadedConfig
from abreast.files import digest
from abreast.machines import environment, hardware, tools
from abreast.measuring import command
from abreast.measuring.task import MeasureTask, Subject
from abreast.planning.builds import BuildMaker
from abreast.planning.rules import rules_of
from abreast.planning.sides import Sides
from abreast.scheduling.estimates import default_timeout
from abreast.settings.placeholders import Command
from abreast.verdicts.table import BASELINE, CANDIDATE, PEAK_MEMORY, SIDES


@dataclass
class TaskMaker:
    loaded: LoadedConfig
    builder: BuildMaker
    result_count: int

    def against(self, sides: Sides, subject: Subject, *, has_own_env: bool) -> MeasureTask:
        builds = self.builder.of(subject)
        if sides.is_alone:
            return self._alone(subject, builds[CANDIDATE])
        has_fallback = sides.saved and not self.loaded.config.is_contrast
        fallback = self._alone(subject, builds[CANDIDATE]) if has_fallback else None
        if has_own_env:
            own = {side: replace(subject.on(side), is_saved=side == BASELINE) for side in builds}
            subject = replace(subject, sides=own)
        return replace(self._task(subject, builds), fallback=fallback)

    def _alone(self, subject: Subject, build: BuildTask) -> MeasureTask:
        """Against itself: once its launches are shown to agree, they are enough."""
        settings = subject.settings.model_copy(update={"self_contained": False})
        task = self._task(replace(subject, settings=settings), dict.fromkeys(SIDES, build))
        return replace(task, commits=dict.fromkeys(SIDES, task.commits[CANDIDATE]), is_alone=True)

    def _task(self, subject: Subject, builds: dict[str, BuildTask]) -> MeasureTask:
        config, settings = self.loaded.config, subject.settings
        with self.loaded.document.blaming("benchmarks", subject.benchmark):
            keys = [self._series_key(one, builds) for one in subject.parts]
        # Launches that did not weigh their memory cannot serve where it is judged.
        keys += [PEAK_MEMORY] if PEAK_MEMORY in settings.metrics else []
        key = keys[0] if len(keys) == 1 else digest(*keys)
        budget = settings.budget or config.budget
        return MeasureTask(
            subject=subject,
            builds=builds,
            commits={name: side.revision.commit for name, side in self.builder.sides.items()},
            series=self.builder.store.entry("series", key, new=self.builder.mode.fresh),
            rules=rules_of(self.loaded, subject.benchmark, self.result_count),
            budget=budget,
            timeout=settings.timeout or config.timeout or default_timeout(budget),
            filter=config.filter,
        )

    def _series_key(self, subject: Subject, builds: dict[str, BuildTask]) -> str:
        settings = subject.settings
        folders = ANY_BUILD.needing(name for build in builds.values() for name in build.needs)
        scope = self.builder.scope(subject.platform)
        start = command.resolve(subject, folders, scope, Path("/output"))
        container = subject.platform.container(scope)
        if settings.command and not (container or folders.needs):
            tools.require_program_of(start.command, start.env, built_in=ANY_BUILD.root)
        if start.launcher:
            tools.require_program_of(Command(start.launcher), start.env, built_in=ANY_BUILD.root)
        # What the config spells out counts even if it looks volatile or secret.
        named = {*environment.overrides(saved=subject.is_saved), *subject.platform.settings.env}
        named.update(name for layer in subject.layers for name in layer.env)
        named.update(start.env.keys() & re.findall(r"\$\{?(\w+)", start.command.script or ""))
        program = tools.find(start.words[0], start.env) if start.words else None
        # Apart, so that the keys of series without them stay as they were.
        later = settings.model_dump(
            include={"ctest", "pattern", "unit", "self_contained", "exclusive", "mpi"},
            exclude_defaults=True,
        )
        later |= {"container": tools.image_identity(container)} if container else {}
        return digest(
            *([later] if later else []),
            subject.name,
            {side: build.root.parts[-2:] for side, build in builds.items()},
            [settings.harness, settings.bench, start.words, start.command.script, str(start.cwd)],
            environment.lasting(start.env) | {name: start.env[name] for name in named},
            tools.file_identities(
                tools.named_programs([program or "", *start.words], start.env, str(start.cwd))
            ),
            self._measuring_site(subject),
        )

    def _measuring_site(self, subject: Subject) -> object:
        settings = subject.platform.settings
        gpu = subject.gpu and [subject.gpu.api, subject.gpu.count]
        if site := self.builder.mode.site:
            return ["slurm", gpu, site.measuring_wishes(subject.platform)]
        return [gpu, hardware.describe(settings.gpu.api if settings.gpu else None).model]
