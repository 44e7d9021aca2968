"""The two sides that a config asks for."""

from pathlib import Path

from abreast.config.loading import LoadedConfig
from abreast.config.placeholders import Scope
from abreast.machines import environment
from abreast.results import layout
from abreast.sources import revisions
from abreast.sources.repository import open_source
from abreast.sources.sides import Side, SideResolver
from abreast.sources.snapshot import OwnFiles
from abreast.store import Store
from abreast.verdicts.table import BASELINE, CANDIDATE


def resolve_sides(loaded: LoadedConfig, store: Store) -> dict[str, Side]:
    config, blaming = loaded.config, loaded.document.blaming
    with blaming("source"):
        wanted = [config.baseline.revision, config.candidate.revision]
        resolver = _resolver(loaded, store, config.source, wanted)

    with blaming(CANDIDATE if config.candidate.revision or not config.is_contrast else BASELINE):
        # Variants and platforms are compared at one revision, whichever side names it.
        named = config.candidate.revision
        if named is None and config.is_contrast:
            named = config.baseline.revision
        unpatched = resolver.default_candidate() if named is None else resolver.named(named)
        patch = config.candidate.patch
        candidate = resolver.with_patch(unpatched, patch) if patch else unpatched
    with blaming(BASELINE):
        if config.baseline.revision is not None:
            baseline = resolver.named(config.baseline.revision)
        else:
            differs_anyway = patch or config.baseline.patch or config.is_contrast
            baseline = unpatched if differs_anyway else resolver.default_baseline(candidate)
        if config.baseline.patch:
            baseline = resolver.with_patch(baseline, config.baseline.patch)
    return {BASELINE: baseline, CANDIDATE: candidate}


def pinned_side(loaded: LoadedConfig, build: str, store: Store) -> Side:
    """The source of a build that has its own, which both sides share."""
    settings = loaded.config.builds[build]
    with loaded.document.blaming("builds", build):
        resolver = _resolver(loaded, store, settings.source or ".", [settings.revision])
        return (
            resolver.named(settings.revision) if settings.revision else resolver.default_candidate()
        )


def _resolver(
    loaded: LoadedConfig, store: Store, source: str, wanted: list[str | None]
) -> SideResolver:
    repository = open_source(Scope({}, environment.inherited()).text(source), store)
    if repository.is_mirror:
        revisions.refresh(repository, wanted)
    own_files = _own_files(loaded, store, repository.files)
    return SideResolver(repository, store, own_files, loaded.config.submodules)


def _own_files(loaded: LoadedConfig, store: Store, tree: Path | None) -> OwnFiles:
    """Taken for edits, these would make a clean tree dirty, and so move the default baseline."""
    copies = loaded.config.wanted_files.values()
    redirected = (stream for stream in ("/dev/stdout", "/dev/stderr") if Path(stream).is_file())
    used = (
        Path(name).expanduser().resolve()
        for name in (*map(str, loaded.files), *copies, *redirected)
    )
    return OwnFiles(
        [store.root, *(store.own_files(tree, used) if tree else [])], layout.OWN_PATTERNS
    )
