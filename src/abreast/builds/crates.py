"""What a side's Cargo.toml files say, read from git so that planning needs no checkout."""

import functools
import posixpath
import tomllib
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from abreast.sources.git import Tree

_MANIFEST = "Cargo.toml"
_OTHER_HARNESSES = ("divan", "iai", "gungraun", "tango")

Manifest = dict[str, Any]


@dataclass(frozen=True)
class Package:
    tree: Tree
    folder: str
    manifest: Manifest

    @property
    def name(self) -> str:
        return str(self.manifest["package"].get("name"))

    @property
    def features(self) -> dict[str, list[str]]:
        """With those that optional dependencies imply."""
        features: dict[str, list[str]] = self.manifest.get("features", {})
        named = {entry for entries in features.values() for entry in entries}
        implied = (
            name
            for name, spec in self._dependencies("dependencies").items()
            if isinstance(spec, dict) and spec.get("optional") and f"dep:{name}" not in named
        )
        return {name: [] for name in implied} | features

    def enabled(self, asked: Iterable[str], stop_at: Container[str] = ()) -> set[str]:
        found: set[str] = set()
        queue = [name.removeprefix(f"{self.name}/") for name in asked]
        while queue:
            if (name := queue.pop()) not in found and name not in stop_at:
                found.add(name)
                queue += self.features.get(name, [])
        return found

    def criterion_benches(self) -> dict[str, list[str]]:
        """The features that each requires, by name."""
        uses = " ".join(
            [*self._dependencies("dev-dependencies"), *self._dependencies("dependencies")]
        )
        is_mixed = any(other in uses for other in _OTHER_HARNESSES)
        return {
            bench["name"]: bench.get("required-features", [])
            for bench in (self.manifest.get("bench", []) if "criterion" in uses else [])
            if "name" in bench and bench.get("harness") is False and bench.get("bench", True)
            if not is_mixed or "criterion" in self._source(bench).lower()
        }

    def path_dependencies(self, root: str, inherited: Manifest) -> list[str]:
        """Their folders. `inherited` are the dependencies of the workspace at `root`."""
        kinds = ("dependencies", "dev-dependencies", "build-dependencies")
        specs = (pair for kind in kinds for pair in self._dependencies(kind).items())
        placed = (
            (root, inherited.get(name)) if spec.get("workspace") else (self.folder, spec)
            for name, spec in specs
            if isinstance(spec, dict)
        )
        return [
            posixpath.normpath(f"{base}/{spec['path']}")
            for base, spec in placed
            if isinstance(spec, dict) and "path" in spec
        ]

    def _dependencies(self, kind: str) -> Manifest:
        tables = [self.manifest, *self.manifest.get("target", {}).values()]
        return {name: spec for table in tables for name, spec in table.get(kind, {}).items()}

    def _source(self, bench: Manifest) -> str:
        usual = [f"benches/{bench['name']}.rs", f"benches/{bench['name']}/main.rs"]
        paths = [bench["path"]] if "path" in bench else usual
        files = self.tree.read([posixpath.normpath(f"{self.folder}/{path}") for path in paths])
        return b"".join(files.values()).decode(errors="replace")


@dataclass(frozen=True)
class Workspace:
    members: list[Package]
    built: list[Package]
    """Those that `cargo bench` builds."""


def workspace(trees: Sequence[Tree], folder: str, package: str | None) -> Workspace:
    """Empty where there is no readable manifest; cargo will then say why."""
    holders = (tree for tree in trees if PurePosixPath(folder).is_relative_to(tree.path))
    tree = max(holders, key=lambda tree: len(PurePosixPath(tree.path).parts), default=trees[0])
    start = posixpath.relpath(folder, tree.path or ".")
    manifests = _manifests(tree)
    places = [start, *map(str, PurePosixPath(start).parents)]
    root = next((place for place in places if "workspace" in manifests.get(place, {})), start)
    settings = manifests.get(root, {}).get("workspace", {})

    def among(place: str, key: str) -> bool:
        patterns = (posixpath.normpath(f"/{root}/{entry}") for entry in settings.get(key, []))
        return any(PurePosixPath("/", place).match(pattern) for pattern in patterns)

    found: dict[str, Package] = {}
    queue = [start, *(place for place in manifests if among(place, "members"))]
    while queue:
        place = queue.pop(0)
        is_inside = PurePosixPath(place).is_relative_to(root) and not among(place, "exclude")
        if (
            place not in found
            and "package" in manifests.get(place, {})
            and (is_inside or place == start)
        ):
            found[place] = Package(tree, place, manifests[place])
            if "workspace" in manifests.get(root, {}):  # What a member depends on is one too.
                queue += found[place].path_dependencies(root, settings.get("dependencies", {}))
    members = list(found.values())
    if package:
        chosen = [member for member in members if member.name == package]
        return Workspace(chosen, chosen)
    own = [member for member in members if member.folder == start]
    if start != root:
        return Workspace(own, own)
    defaults = [member for member in members if among(member.folder, "default-members")]
    return Workspace(members, defaults or own or members)


@functools.cache
def _manifests(tree: Tree) -> dict[str, Manifest]:
    """By folder."""
    names = tree.git.run("ls-tree", "-r", "-z", "--name-only", tree.tree).split("\0")
    manifests = {}
    for name, data in tree.read([n for n in names if posixpath.basename(n) == _MANIFEST]).items():
        with suppress(ValueError):
            manifests[posixpath.dirname(name) or "."] = tomllib.loads(data.decode("utf-8-sig"))
    return manifests
