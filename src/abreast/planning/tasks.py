"""Gives each build and each result its place in the store, by all that determines it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from abreast.builds import stages
from abreast.builds.identity import ANY_BUILD, build_key, environment_key, recipe_key
from abreast.builds.task import BuildTask
from abreast.config.loading import LoadedConfig
from abreast.config.placeholders import Scope
from abreast.files import digest
from abreast.machines import environment, hardware, tools
from abreast.machines.platform import ResolvedPlatform
from abreast.measuring import command
from abreast.measuring.task import MeasureTask, Subject
from abreast.sources.sides import Side
from abreast.store import Store
from abreast.verdicts.evidence import REPORT_ALPHA, Rule

DEFAULT_THRESHOLD = 0.01
DEFAULT_RESOLUTION = 0.05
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
        use = (subject.platform.name, settings.build)
        if use not in self._builds_by_use:
            self._builds_by_use[use] = self._both_builds(subject.platform, settings.build)
        builds = self._builds_by_use[use]
        with self.loaded.document.blaming("benchmarks", subject.benchmark):
            key = self._series_key(subject, builds)
        budget = settings.budget or config.budget
        return MeasureTask(
            subject=subject,
            builds=builds,
            commits={name: side.revision.commit for name, side in self.sides.items()},
            series=self.store.entry("series", key, new=self.mode.fresh),
            rule=self._rule(subject),
            budget=budget,
            timeout=settings.timeout or config.timeout or max(budget, _SHORTEST_DEFAULT_TIMEOUT),
            filter=config.filter,
        )

    def _scope(self, platform: ResolvedPlatform) -> Scope:
        if platform.name not in self._scopes:
            with self.loaded.document.blaming("platforms", platform.key_in_config):
                self._scopes[platform.name] = platform.scope()
        return self._scopes[platform.name]

    def _both_builds(self, platform: ResolvedPlatform, name: str | None) -> dict[str, BuildTask]:
        scope = self._scope(platform)
        recipe = None if name is None else self.loaded.config.builds[name]
        keys = {which: digest(side.key) for which, side in self.sides.items()}
        if name is not None and recipe is not None:
            with self.loaded.document.blaming("builds", name):
                shared = recipe_key(recipe, platform, scope)
            slurm = platform.settings.slurm
            site = (
                ["slurm", slurm.build_partition] if self.mode.on_cluster else hardware.cpu_model()
            )
            keys = {
                which: build_key(side, shared, scope, site) for which, side in self.sides.items()
            }
            suffix = self._common_environment(list(keys.values()), environment_key(scope))
            keys = {which: f"{key}-{suffix}" for which, key in keys.items()}
        for which, key in keys.items():
            if key not in self._builds_by_key:
                root = self.store.entry("builds", key, new=self.mode.rebuild)
                label = f"{name or 'source'} ({which}, {platform.name})"
                task = BuildTask(label, root, self.sides[which].trees, platform, recipe)
                self._builds_by_key[key] = self.builds[job_name(label, digest(key))] = task
        return {which: self._builds_by_key[key] for which, key in keys.items()}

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
        return digest(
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
            wishes = settings.slurm.model_dump(exclude_defaults=True, exclude={"build_partition"})
            return ["slurm", gpu, wishes]
        return [gpu, hardware.describe(settings.gpu.api if settings.gpu else None).model]

    def _rule(self, subject: Subject) -> Rule:
        own, common = subject.settings.verdict, self.loaded.config.verdict
        threshold = _first_set(own.threshold, common.threshold, DEFAULT_THRESHOLD)
        resolution = _first_set(
            own.resolution, common.resolution, max(DEFAULT_RESOLUTION, threshold)
        )
        if resolution < threshold or resolution == 0:
            place = () if own.resolution is None else ("benchmarks", subject.benchmark)
            raise self.loaded.document.error(
                (*place, "verdict", "resolution"),
                f"must be above 0% and at least the threshold ({threshold * 100:g}%). Raise it.",
            )
        return Rule(threshold, resolution, REPORT_ALPHA / self.result_count)


def job_name(label: str, key: str) -> str:
    """Readable, unique, and safe in a path and on Slurm's command line."""
    return "-".join([*re.findall(r"[A-Za-z0-9]+", label[:80]), key[:10]])


def _first_set(own: float | None, common: float | None, default: float) -> float:
    return next((value for value in (own, common) if value is not None), default)
