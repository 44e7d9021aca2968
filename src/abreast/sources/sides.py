"""Resolves the baseline and the candidate into exact trees."""

from dataclasses import dataclass, replace
from pathlib import Path

from abreast.errors import InputError
from abreast.files import digest, encodable
from abreast.sources import revisions, submodules
from abreast.sources.git import Tree
from abreast.sources.repository import Repository
from abreast.sources.snapshot import OwnFiles, patched, snapshot
from abreast.store import Store


@dataclass(frozen=True)
class Revision:
    """A side as reports name it."""

    name: str
    commit: str | None
    subject: str
    dirty: bool
    """The files differ from the commit's."""


@dataclass(frozen=True)
class Side:
    revision: Revision
    trees: list[Tree]
    key: str
    """Equal for two sides exactly when their checkouts are."""

    @property
    def short_name(self) -> str:
        commit = (self.revision.commit or "files")[:7]
        return f"{commit}+{self.key[:6]}" if self.revision.dirty else commit


@dataclass(frozen=True)
class SideResolver:
    repository: Repository
    store: Store
    own_files: OwnFiles
    with_submodules: bool

    def named(self, revision: str) -> Side:
        return self._at_commit(revisions.resolve(self.repository, revision), revision)

    def default_candidate(self) -> Side:
        if self.repository.files is None:
            return self.named("HEAD")
        commit = self.repository.git.object("HEAD")
        trees, dirty = self._working_trees(self.repository, self.repository.files, "")
        name = f"working tree, {self._edits(trees[0])}" if dirty and commit else "working tree"
        return self._side(name, commit, trees, dirty=dirty)

    def default_baseline(self, candidate: Side) -> Side:
        if candidate.revision.commit is None:
            raise InputError(
                f"{self.repository.location} has no commits to compare with. "
                "Point 'source' at a git repository."
            )
        commit, reason = revisions.default_baseline(
            self.repository, candidate.revision.commit, is_edited=candidate.revision.dirty
        )
        return self._at_commit(commit, reason)

    def with_patch(self, side: Side, patch: str) -> Side:
        root, *others = side.trees
        trees = [
            replace(root, tree=patched(root.git, root.tree, Path(patch).expanduser())),
            *others,
        ]
        return self._side(
            f"{side.revision.name} + {patch}", side.revision.commit, trees, dirty=True
        )

    def _edits(self, root: Tree) -> str:
        """Named, since one stray file is enough to make HEAD the default baseline."""
        committed = f"HEAD:{self.repository.prefix}"
        listing = root.git.ask("diff-tree", "-r", "-z", "--name-only", committed, root.tree) or ""
        paths = encodable(listing).split("\0")[:-1]
        more = f" and {len(paths) - 2} more" if len(paths) > 2 else ""
        return f"with changes to {', '.join(paths[:2])}{more}" if paths else "with changes"

    def _at_commit(self, commit: str, name: str) -> Side:
        return self._side(name, commit, self._committed_trees(self.repository, commit, ""))

    def _side(self, name: str, commit: str | None, trees: list[Tree], dirty: bool = False) -> Side:
        subject = self.repository.subject(commit) if commit else ""
        # A build can read its commit, so that counts; a mere folder is known by its place instead.
        folder = f"{self.repository.location}/{self.repository.prefix}"
        key = digest([[tree.path, tree.commit or folder, tree.tree] for tree in trees])
        return Side(Revision(name, commit, subject, dirty), trees, key)

    def _committed_trees(self, repository: Repository, commit: str, path: str) -> list[Tree]:
        tree = repository.git.object(f"{commit}:{repository.prefix}")
        if tree is None:
            raise InputError(f"{commit[:10]} has no folder {repository.prefix}. Name a later one.")
        trees = [Tree(repository.git, path, None if repository.prefix else commit, tree)]
        for submodule in self._submodules(repository, tree, commit):
            trees += self._pinned_trees(repository, submodule, path)
        return trees

    def _working_trees(
        self, repository: Repository, files: Path, path: str
    ) -> tuple[list[Tree], bool]:
        """The trees, and whether any differs from what is committed."""
        commit = repository.git.object("HEAD")
        frozen = snapshot(repository, files, self.own_files)
        trees = [Tree(repository.git, path, None if repository.prefix else commit, frozen.tree)]
        dirty = frozen.tree != repository.git.object(f"HEAD:{repository.prefix}")
        pinned = {s.path: s for s in self._submodules(repository, frozen.tree, commit)}
        for inner in [*pinned, *(frozen.nested if self.with_submodules else [])]:
            if copy := submodules.working_copy(repository, inner, self.store):
                more, edited = self._working_trees(
                    copy, files / inner, _within(path, repository, inner)
                )
                trees += more
                dirty |= edited or inner not in pinned
            elif inner in pinned:
                trees += self._pinned_trees(repository, pinned[inner], path)
        return trees, dirty

    def _submodules(
        self, repository: Repository, tree: str, commit: str | None
    ) -> list[submodules.Submodule]:
        return submodules.pinned(repository, tree, commit) if self.with_submodules else []

    def _pinned_trees(
        self, parent: Repository, submodule: submodules.Submodule, path: str
    ) -> list[Tree]:
        repository = submodules.locate(parent, submodule, self.store)
        return self._committed_trees(
            repository, submodule.commit, _within(path, parent, submodule.path)
        )


def _within(path: str, repository: Repository, inner: str) -> str:
    return str(Path(path, inner.removeprefix(repository.prefix)))
