"""Finds the project in a working tree. All probing happens in a copy of what would be compared."""

import re
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from abreast.adoption import cargo, cmake, signs
from abreast.adoption.cmake_search import MANIFEST
from abreast.adoption.proposal import Explained, NothingFoundError, Proposal, Site
from abreast.builds.system import Folders
from abreast.errors import InputError
from abreast.results.layout import OWN_PATTERNS
from abreast.sources.checkout import check_out
from abreast.sources.repository import Repository
from abreast.sources.sides import Side, SideResolver
from abreast.sources.snapshot import OwnFiles
from abreast.store import Store

_SYSTEMS = {MANIFEST: cmake.propose, cargo.MANIFEST: cargo.propose}
_OTHER_SYSTEMS = {
    "meson.build": "Meson",
    **dict.fromkeys(["MODULE.bazel", "WORKSPACE"], "Bazel"),
    **dict.fromkeys(["configure.ac", "Makefile"], "Make"),
}
_PROJECT = re.compile(r"(?im)^\s*project\s*\(")
_MOST_PROJECTS = 6


def survey(
    repository: Repository,
    store: Store,
    folder: Path | None,
    options: Mapping[str, str],
    say: Callable[[str], object],
) -> Proposal:
    side, lacking = _working_tree(repository, store)
    with tempfile.TemporaryDirectory(prefix="abreast-") as scratch:
        root = Path(scratch).resolve()
        source, submodules = Folders(root).source, [tree.path for tree in side.trees[1:]]
        check_out(side.trees, source)
        found, reasons = [], []
        for manifest in _manifests(source, folder, submodules)[:_MOST_PROJECTS]:
            site = Site(root, str(manifest.parent), submodules, options, say)
            try:
                found.append(_SYSTEMS[manifest.name](site))
            except InputError as error:
                reasons.append(error)
            if found and not found[-1].unread:
                break
    if not found:
        # Most nested manifests are parts of the first project, and fail alone.
        advice = ["Only this folder is built. If it needs its parent, run this there."]
        lines = [str(reasons[0]), *lacking, *(advice if repository.prefix else [])]
        raise NothingFoundError("\n".join(["Found no benchmarks, and wrote nothing.", *lines]))
    proposal = min(found, key=lambda one: bool(one.unread))
    if lacking:
        reason = "they could not be fetched, and the project configures without them"
        proposal.settings["submodules"] = Explained("false", reason)
    return proposal


def _working_tree(repository: Repository, store: Store) -> tuple[Side, list[str]]:
    """With its submodules; or without, and why."""
    own = OwnFiles([store.root], OWN_PATTERNS)
    try:
        return SideResolver(repository, store, own, with_submodules=True).default_candidate(), []
    except InputError as error:
        side = SideResolver(repository, store, own, with_submodules=False).default_candidate()
        cause = str(error).splitlines()[0].partition(", or set ")[0].rstrip(".")
        return side, [f"A submodule may be what is missing: Abreast {cause}."]


def _is_a_project(manifest: Path) -> bool:
    return manifest.name != MANIFEST or bool(_PROJECT.search(signs.text_of([manifest])))


def _manifests(source: Path, folder: Path | None, submodules: list[str]) -> list[Path]:
    """The outermost, then those of benchmarks that may be a project of their own."""
    if folder:
        if named := [folder / name for name in _SYSTEMS if (source / folder / name).is_file()]:
            return named
        raise InputError(f"{folder} has no {' or '.join(_SYSTEMS)} that git would keep. Check it.")
    patterns = (f"{'*/' * depth}{name}" for depth in range(3) for name in _SYSTEMS)
    paths = (path.relative_to(source) for one in patterns for path in sorted(source.glob(one)))
    found = [path for path in paths if not signs.is_vendored(path, submodules)]
    found = [path for path in found if len(path.parts) == 1 or _is_a_project(source / path)]
    if not found:
        other = next((n for file, n in _OTHER_SYSTEMS.items() if (source / file).exists()), None)
        raise NothingFoundError(
            f"Found no {' or '.join(_SYSTEMS)}, and wrote nothing. "
            + (f"For {other}, write" if other else "Run this in a project's folder, or write")
            + " a config whose build is a 'shell' command."
        )
    return [
        path
        for path in found
        if len(path.parts) == len(found[0].parts) or signs.BENCHMARK_WORD.search(str(path))
    ]
