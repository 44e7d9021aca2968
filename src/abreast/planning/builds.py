"""Gives each build its place in the store, by all that determines it."""

import fnmatch
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from abreast.builds import compiler_cache, identity, stages
from abreast.builds.recipe import Build
from abreast.builds.system import ANY_BUILD, USUAL_TARGETS
from abreast.builds.task import BuildTask
from abreast.config.loading import LoadedConfig
from abreast.errors import InputError
from abreast.files import digest
from abreast.harnesses import HARNESSES
from abreast.harnesses.harness import ListingError
from abreast.machines import hardware
from abreast.machines.environment import without_credentials
from abreast.machines.platform import ResolvedPlatform
from abreast.measuring.task import Subject
from abreast.planning import cargo
from abreast.planning.plan import Mode, job_name
from abreast.planning.sides import pinned_side
from abreast.settings.placeholders import Scope
from abreast.sources.sides import Side
from abreast.store import Store

Platforms = Mapping[str, ResolvedPlatform]
"""By side."""


@dataclass
class BuildMaker:
    loaded: LoadedConfig
    store: Store
    sides: dict[str, Side]
    mode: Mode
    subjects: list[Subject]
    builds: dict[str, BuildTask] = field(default_factory=dict)
    """By job name, each after those that it needs."""
    _scopes: dict[str, Scope] = field(default_factory=dict)
    _wanted: dict[tuple[str | None, str], set[str]] = field(default_factory=dict)
    _pinned: dict[str, Side] = field(default_factory=dict)
    _by_use: dict[tuple[str | None, ...], dict[str, BuildTask]] = field(default_factory=dict)
    _by_key: dict[str, BuildTask] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for part in (part for subject in self.subjects for part in subject.parts):
            with self.loaded.document.blaming("benchmarks", part.benchmark):
                wanted = self._wanted.setdefault((part.settings.build, part.platform.name), set())
                wanted.update(self._targets(part))

    def of(self, subject: Subject) -> dict[str, BuildTask]:
        """By side."""
        platforms = {side: subject.on(side).platform for side in self.sides}
        return self._both(subject.settings.build, platforms)

    def scope(self, platform: ResolvedPlatform) -> Scope:
        if platform.name not in self._scopes:
            with self.loaded.document.blaming("platforms", platform.key_in_config):
                self._scopes[platform.name] = platform.scope()
        return self._scopes[platform.name]

    def _targets(self, subject: Subject) -> list[str]:
        settings, text = subject.settings, self.scope(subject.platform).text
        if not (settings.build and self.loaded.config.builds[settings.build].cmake):
            return [USUAL_TARGETS]
        args = [arg for layer in subject.layers for arg in layer.args]
        named = [fnmatch.translate(text(target)) for target in settings.targets]
        try:
            return named or HARNESSES[settings.harness].targets(args) or [USUAL_TARGETS]
        except ListingError as error:
            raise InputError(f"{error}.") from None

    def _both(self, name: str | None, platforms: Platforms) -> dict[str, BuildTask]:
        use = (name, *(platform.name for platform in platforms.values()))
        if use not in self._by_use:
            drafts = {side: self._draft(name, side, platforms) for side in platforms}
            keys = {side: self._key(name, side, draft) for side, draft in drafts.items()}
            suffixes = self._environments(drafts, {side: key for side, (key, _) in keys.items()})
            self._by_use[use] = {
                side: self._placed(
                    drafts[side],
                    "-".join(filter(None, [key, suffixes[side]])),
                    digest(family, suffixes[side]),
                )
                for side, (key, family) in keys.items()
            }
        return self._by_use[use]

    def _draft(self, name: str | None, side: str, platforms: Platforms) -> BuildTask:
        """The build, but for its place."""
        platform, source = platforms[side], self._source(name, side)
        recipe = None if name is None else self._recipe(name, platform, source)
        needs: dict[str, Path] = {}
        for needed in recipe.needs if recipe else []:
            build = self._both(needed, platforms)[side]
            needs |= {needed: build.root}
            for inner, root in build.needs.items():  # Each stays after all that need it.
                needs[inner] = needs.pop(inner, root)
        is_shared = recipe and recipe.source and not needs
        label = f"{name or 'source'} ({'' if is_shared else f'{side}, '}{platform.name})"
        draft = BuildTask(
            label, self.store.entry("builds", "draft"), source.trees, platform, recipe, needs
        )
        draft.targets.extend(self._wanted.get((name, platform.name), []))
        draft.targets.extend([USUAL_TARGETS] if self._is_needed(name) else [])
        if recipe is None or not recipe.cache:
            return draft
        with self.loaded.document.blaming("builds", name or ""):
            context = draft.context(self.scope(platform))
            is_wanted = recipe.system.uses_compiler_cache(context)
            return replace(
                draft, is_cached=is_wanted and bool(context.find(compiler_cache.PROGRAM))
            )

    def _is_needed(self, name: str | None) -> bool:
        return any(name in other.needs for other in self.loaded.config.builds.values())

    def _source(self, name: str | None, side: str) -> Side:
        if name is None or self.loaded.config.builds[name].source is None:
            return self.sides[side]
        if name not in self._pinned:
            self._pinned[name] = pinned_side(self.loaded, name, self.store)
        return self._pinned[name]

    def _recipe(self, name: str, platform: ResolvedPlatform, source: Side) -> Build | None:
        config = self.loaded.config
        build = config.builds[name]
        if build.source:  # The plan is stored.
            build = build.model_copy(update={"source": without_credentials(build.source)})
        if build.cmake:
            options = build.cmake.options | platform.settings.options
            update = {"options": options, "install": build.cmake.install or self._is_needed(name)}
            return build.model_copy(update={"cmake": build.cmake.model_copy(update=update)})
        with self.loaded.document.blaming("builds", name):
            has_it = [
                cargo.has_package(build, platform, one) for one in (source, *self.sides.values())
            ]
            # A package that only the other side has is added or removed, not broken.
            if any(has_it) and not has_it[0] and build.source is None:
                return None
            return cargo.with_features(config, build, platform, source)

    def _key(self, name: str | None, side: str, draft: BuildTask) -> tuple[str, str]:
        """Without the environment's part: the build's, and its family's."""
        source = self._source(name, side)
        if name is None or draft.recipe is None:
            return digest(source.key), ""
        scope = self.scope(draft.platform)
        partition = (
            draft.platform.settings.slurm.build_partition or self.loaded.config.slurm.partition
        )
        site = ["slurm", partition] if self.mode.site else hardware.cpu_model()
        with self.loaded.document.blaming("builds", name):
            context = draft.context(scope, folders=ANY_BUILD.needing(draft.needs))
            shared = identity.recipe_key(draft, context)
            needs = {needed: root.parts[-2:] for needed, root in draft.needs.items()}
            # Apart, so that the keys of builds without them stay as they were.
            if any(more := [needs, identity.own_compilers(source, context)]):
                shared = digest(shared, more)
        return identity.build_key(source, shared, scope, site), digest(shared, site)

    def _environments(
        self, drafts: Mapping[str, BuildTask], keys: Mapping[str, str]
    ) -> dict[str, str]:
        """Two sides are compared only if built in one environment: an earlier one, or else this."""
        current = {
            side: identity.environment_key(self.scope(draft.platform)) if draft.recipe else ""
            for side, draft in drafts.items()
        }
        is_one_platform = len({draft.platform.name for draft in drafts.values()}) == 1
        if self.mode.rebuild or not (is_one_platform and all(current.values())):
            return current
        earlier = (key.partition("-")[2] for key in self.store.build_keys(min(keys.values())))
        for suffix in (*current.values(), *earlier):
            roots = {
                side: self.store.entry("builds", f"{key}-{suffix}") for side, key in keys.items()
            }
            if not any(stages.remaining(replace(drafts[s], root=roots[s])) for s in roots):
                return dict.fromkeys(current, suffix)
        return current

    def _placed(self, draft: BuildTask, key: str, family: str) -> BuildTask:
        if key not in self._by_key:
            root = self.store.entry("builds", key, new=self.mode.rebuild)
            task = replace(draft, root=root, family=family, targets=[])
            self._by_key[key] = self.builds[job_name(task.label, digest(key))] = task
        # Targets are no part of the key: a later selection adds its own to the same build.
        task = self._by_key[key]
        task.targets.extend(sorted({*draft.targets} - {*task.targets}))
        return task
