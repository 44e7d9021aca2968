"""Gives each build and each result its place in the store, by all that determines it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from abreast.builds import stages
from abreast.builds.identity import ANY_BUILD, build_key, environment_key, recipe_key
from abreast.builds.task import BuildTask
from abreast.config.loading import LoadedConfig
from abreast.config.model import Build
from abreast.config.placeholders import Scope
from abreast.files import digest
from abreast.machines import environment, hardware, tools
from abreast.machines.platform import ResolvedPlatform
from abreast.measuring import command
from abreast.measuring.task import MeasureTask, Subject
from abreast.planning.cargo import has_package, with_features
from abreast.planning.rules import rules_of
from abreast.sources.sides import Side
from abreast.store import Store
from abreast.verdicts.table import PEAK_MEMORY

_SHORTEST_DEFAULT_TIMEOUT = 60


@dataclass(frozen=True)
class Mode:
    """How the workflow was started."""

    on_cluster: bool = False
    fresh: bool = False
    rebuild: bool = False


@dataclass
class TaskMaker:
    loaded: LoadedConfig
    store: Store
    sides: dict[str, Side]
    mode: Mode
    result_count: int
    builds: dict[str, BuildTask] = field(default_factory=dict)
    """By job name."""
    _scopes: dict[str, Scope] = field(default_factory=dict)
    _builds_by_use: dict[tuple[str, str | None], dict[str, BuildTask]] = field(default_factory=dict)
    _builds_by_key: dict[str, BuildTask] = field(default_factory=dict)

    def measure_task(self, subject: Subject) -> MeasureTask:
        config, settings = self.loaded.config, subject.settings
        platforms = {side: subject.on(side).platform for side in self.sides}
        use = (subject.platform.name, settings.build)
        if use not in self._builds_by_use:
            self._builds_by_use[use] = self._both_builds(platforms, settings.build)
        builds = self._builds_by_use[use]
        with self.loaded.document.blaming("benchmarks", subject.benchmark):
            keys = [self._series_key(one, builds) for one in subject.parts]
        # Launches that did not weigh their memory cannot serve where it is judged.
        keys += [PEAK_MEMORY] if PEAK_MEMORY in settings.metrics else []
        key = keys[0] if len(keys) == 1 else digest(*keys)
        budget = settings.budget or config.budget
        return MeasureTask(
            subject=subject,
            builds=builds,
            commits={name: side.revision.commit for name, side in self.sides.items()},
            series=self.store.entry("series", key, new=self.mode.fresh),
            rules=rules_of(self.loaded, subject.benchmark, self.result_count),
            budget=budget,
            timeout=settings.timeout or config.timeout or max(budget, _SHORTEST_DEFAULT_TIMEOUT),
            filter=config.filter,
        )

    def _scope(self, platform: ResolvedPlatform) -> Scope:
        if platform.name not in self._scopes:
            with self.loaded.document.blaming("platforms", platform.key_in_config):
                self._scopes[platform.name] = platform.scope()
        return self._scopes[platform.name]

    def _both_builds(
        self, platforms: dict[str, ResolvedPlatform], name: str | None
    ) -> dict[str, BuildTask]:
        recipes = {w: self._recipe(name, platforms[w], side) for w, side in self.sides.items()}
        keys = {which: digest(side.key) for which, side in self.sides.items()}
        for platform in {one.name: one for one in platforms.values()}.values():
            scope = self._scope(platform)
            if name is not None:
                own = {w: r for w, r in recipes.items() if r and platforms[w].name == platform.name}
                keys |= self._build_keys(name, platform, scope, own)
        for which, key in keys.items():
            if key not in self._builds_by_key:
                root = self.store.entry("builds", key, new=self.mode.rebuild)
                label = f"{name or 'source'} ({which}, {platforms[which].name})"
                task = BuildTask(
                    label, root, self.sides[which].trees, platforms[which], recipes[which]
                )
                self._builds_by_key[key] = self.builds[job_name(label, digest(key))] = task
        return {which: self._builds_by_key[key] for which, key in keys.items()}

    def _recipe(self, name: str | None, platform: ResolvedPlatform, side: Side) -> Build | None:
        if name is None:
            return None
        config = self.loaded.config
        with self.loaded.document.blaming("builds", name):
            build = config.builds[name]
            has_it = [has_package(build, platform, one) for one in (side, *self.sides.values())]
            # A package that only the other side has is added or removed, not broken.
            if any(has_it) and not has_it[0]:
                return None
            return with_features(config, build, platform, side)

    def _build_keys(
        self, name: str, platform: ResolvedPlatform, scope: Scope, recipes: dict[str, Build]
    ) -> dict[str, str]:
        with self.loaded.document.blaming("builds", name):
            own = {which: recipe_key(recipe, platform, scope) for which, recipe in recipes.items()}
        slurm = platform.settings.slurm
        site = ["slurm", slurm.build_partition] if self.mode.on_cluster else hardware.cpu_model()
        keys = {which: build_key(self.sides[which], own[which], scope, site) for which in own}
        suffix = environment_key(scope)
        if len(keys) > 1:
            suffix = self._common_environment(list(keys.values()), suffix)
        return {which: f"{key}-{suffix}" for which, key in keys.items()}

    def _common_environment(self, keys: list[str], current: str) -> str:
        """Two sides are compared only if built in one environment: an earlier one, or else this."""
        if self.mode.rebuild:
            return current
        earlier = self.store.build_keys(keys[0])
        for suffix in (current, *(key.partition("-")[2] for key in earlier)):
            if all(stages.is_built(self.store.entry("builds", f"{key}-{suffix}")) for key in keys):
                return suffix
        return current

    def _series_key(self, subject: Subject, builds: dict[str, BuildTask]) -> str:
        settings = subject.settings
        start = command.resolve(subject, ANY_BUILD, self._scope(subject.platform), Path("/output"))
        if settings.command:
            tools.require_program_of(start.command, start.env, built_in=ANY_BUILD.root)
        # What the config spells out counts even if it looks volatile or secret.
        named = {*environment.overrides(), *subject.platform.settings.env}
        named.update(name for layer in subject.layers for name in layer.env)
        named.update(start.env.keys() & re.findall(r"\$\{?(\w+)", start.command.script or ""))
        program = tools.find(start.words[0], start.env) if start.words else None
        # Apart, so that the keys of series without them stay as they were.
        later = settings.model_dump(include={"ctest", "pattern", "unit"}, exclude_defaults=True)
        return digest(
            *([later] if later else []),
            subject.name,
            {side: build.root.parts[-2:] for side, build in builds.items()},
            [settings.harness, settings.bench, start.words, start.command.script, str(start.cwd)],
            environment.lasting(start.env) | {name: start.env[name] for name in named},
            tools.file_identities(
                tools.named_programs([program or "", *start.words], start.env, str(start.cwd))
            ),
            self._measuring_site(subject.platform),
        )

    def _measuring_site(self, platform: ResolvedPlatform) -> object:
        settings = platform.settings
        gpu = settings.gpu and [settings.gpu.api, settings.gpu.count]
        if self.mode.on_cluster:
            return ["slurm", gpu, settings.slurm.measuring_wishes]
        return [gpu, hardware.describe(settings.gpu.api if settings.gpu else None).model]


def job_name(label: str, key: str) -> str:
    """Readable, unique, and safe in a path and on Slurm's command line."""
    return "-".join([*re.findall(r"[A-Za-z0-9]+", label[:80]), key[:10]])
