"""The two sides that a config asks for."""

import glob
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
        repository = open_source(Scope({}, environment.inherited()).text(config.source), store)
        if repository.is_mirror:
            revisions.refresh(repository, [config.baseline.revision, config.candidate.revision])
    resolver = SideResolver(repository, store, _own_files(loaded, store), config.submodules)

    with blaming(CANDIDATE):
        named = config.candidate.revision
        unpatched = resolver.default_candidate() if named is None else resolver.named(named)
        patch = config.candidate.patch
        candidate = resolver.with_patch(unpatched, patch) if patch else unpatched
    with blaming(BASELINE):
        if config.baseline.revision is not None:
            baseline = resolver.named(config.baseline.revision)
        else:
            is_patched = patch or config.baseline.patch
            baseline = unpatched if is_patched else resolver.default_baseline(candidate)
        if config.baseline.patch:
            baseline = resolver.with_patch(baseline, config.baseline.patch)
    return {BASELINE: baseline, CANDIDATE: candidate}


def _own_files(loaded: LoadedConfig, store: Store) -> OwnFiles:
    outputs = [Path(name) for name in (loaded.config.json_file, loaded.config.markdown) if name]
    paths = (path.expanduser().resolve() for path in (store.root, *loaded.files, *outputs))
    return OwnFiles([*layout.own_patterns(), *(glob.escape(str(path)) for path in paths)])
