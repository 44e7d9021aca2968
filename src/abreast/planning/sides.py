"""The two sides that a config asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from abreast.config.loading import LoadedConfig
from abreast.history.archive import Archive
from abreast.history.project import Project
from abreast.machines import environment
from abreast.planning import baselines
from abreast.planning.baselines import Saved
from abreast.results import layout
from abreast.settings.placeholders import Scope
from abreast.sources import revisions
from abreast.sources.repository import Repository, open_source
from abreast.sources.sides import Side, SideResolver
from abreast.sources.snapshot import OwnFiles
from abreast.store import Store
from abreast.verdicts.table import BASELINE, CANDIDATE, SIDES


@dataclass(frozen=True)
class Sides:
    by_name: dict[str, Side]
    project: Project
    saved: Saved | None = None
    is_alone: bool = False
    """No baseline can be launched, so the candidate stands on both sides."""


def resolve_sides(loaded: LoadedConfig, store: Store) -> Sides:
    config, blaming = loaded.config, loaded.document.blaming
    typed = None if config.alone else config.baseline.revision
    revision = typed and typed.removeprefix(baselines.GIT)
    project = open_own_project(loaded, store, [revision, config.candidate.revision])
    with blaming("source"):
        own = Archive.parts_of(folder) if (folder := project.named_folder) else []
        resolver = _resolver(loaded, store, project.repository, own)
    with blaming(BASELINE):
        saved = baselines.look_up(typed, project, config.save) if typed else None

    with blaming(CANDIDATE if config.candidate.revision or not config.is_contrast else BASELINE):
        # Variants and platforms are compared at one revision, whichever side names it.
        named = config.candidate.revision
        if named is None and config.is_contrast:
            named = None if saved else revision
        unpatched = resolver.default_candidate() if named is None else resolver.named(named)
        patch = config.candidate.patch
        candidate = resolver.with_patch(unpatched, patch) if patch else unpatched
    with blaming(BASELINE):
        kept = saved.side(resolver) if saved else None
        if config.alone or (saved and not kept):
            return Sides(dict.fromkeys(SIDES, candidate), project, saved, is_alone=True)
        if kept:
            baseline = kept
        elif revision is not None:
            baseline = resolver.named(revision)
        else:
            differs_anyway = patch or config.baseline.patch or config.is_contrast
            baseline = unpatched if differs_anyway else resolver.default_baseline(candidate)
        if config.baseline.patch:
            baseline = resolver.with_patch(baseline, config.baseline.patch)
    return Sides({BASELINE: baseline, CANDIDATE: candidate}, project, saved)


def open_own_project(loaded: LoadedConfig, store: Store, wanted: list[str | None]) -> Project:
    with loaded.document.blaming("source"):
        repository = _open(store, loaded.config.source, wanted)
    return Project(loaded, repository, store)


def pinned_side(loaded: LoadedConfig, build: str, store: Store) -> Side:
    """The source of a build that has its own, which both sides share."""
    settings = loaded.config.builds[build]
    with loaded.document.blaming("builds", build):
        resolver = _resolver(
            loaded, store, _open(store, settings.source or ".", [settings.revision])
        )
        return (
            resolver.named(settings.revision) if settings.revision else resolver.default_candidate()
        )


def _open(store: Store, source: str, wanted: list[str | None]) -> Repository:
    repository = open_source(Scope({}, environment.inherited()).text(source), store)
    if repository.is_mirror:
        revisions.refresh(repository, wanted)
    return repository


def _resolver(
    loaded: LoadedConfig, store: Store, repository: Repository, own: Sequence[Path] = ()
) -> SideResolver:
    own_files = _own_files(loaded, store, repository.files, own)
    return SideResolver(repository, store, own_files, loaded.config.submodules)


def _own_files(
    loaded: LoadedConfig, store: Store, tree: Path | None, own: Sequence[Path]
) -> OwnFiles:
    """Taken for edits, these would make a clean tree dirty, and so move the default baseline."""
    copies = loaded.config.wanted_files.values()
    redirected = (stream for stream in ("/dev/stdout", "/dev/stderr") if Path(stream).is_file())
    used = (
        Path(name).expanduser().resolve()
        for name in (*map(str, loaded.files), *copies, *redirected)
    )
    return OwnFiles(
        [store.root, *own, *(store.own_files(tree, used) if tree else [])], layout.OWN_PATTERNS
    )
