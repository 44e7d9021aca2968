"""Freezes uncommitted files, or a patch, into a git tree in the store."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from abreast.errors import InputError
from abreast.sources.git import Git, GitError
from abreast.sources.repository import Repository


@dataclass(frozen=True)
class OwnFiles:
    """What belongs to Abreast, not to the code: editing or writing it is no new candidate."""

    paths: Sequence[Path]
    patterns: Sequence[str]
    """Globs that apply within the repository. Both kinds cover the contents of a folder."""

    def covers(self, root: Path, path: str) -> bool:
        return any(f"{root}/{path}/".startswith(f"{own}/") for own in self.paths) or any(
            fnmatchcase(f"/{path}/", f"{pattern}/*") for pattern in self.patterns
        )


@dataclass(frozen=True)
class Snapshot:
    tree: str
    nested: list[str]
    """Untracked repositories inside it, by their path from the repository's root."""


def snapshot(repository: Repository, files: Path, own_files: OwnFiles) -> Snapshot:
    git, prefix = repository.git, repository.prefix
    with _private_index() as index:

        def run(*args: str, stdin: str = "") -> str:
            return git.run("--literal-pathspecs", *args, files=files, index=index, stdin=stdin)

        if (git.directory / "index").exists():
            # The copy keeps its time, by which git knows which cached entries to distrust.
            shutil.copy2(git.directory / "index", index)
        within = ("--", prefix or ".")
        entries = [(e[0], e[2:]) for e in run("ls-files", "-zv", *within).split("\0") if e]
        # Git can be told to overlook edits, but a build would see them.
        overlooked = [path for tag, path in entries if tag in "hSs" and (files / path).exists()]
        for flag in ("--no-assume-unchanged", "--no-skip-worktree") if overlooked else ():
            run("update-index", flag, "-z", "--stdin", stdin="\0".join(overlooked))
        staged = git.call("diff-index", "--cached", "-z", "--name-only", "HEAD", "--", index=index)
        own = [
            p for p in os.fsdecode(staged.stdout).split("\0") if p and own_files.covers(files, p)
        ]
        if own:
            run(
                "reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul", stdin="\0".join(own)
            )
        listing = run("ls-files", "-z", "--modified", "--others", "--exclude-standard", *within)
        changed = [p for p in listing.split("\0") if p and not own_files.covers(files, p)]
        edits = "\0".join(path for path in changed if not path.endswith("/"))
        if edits:
            run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=edits)
        try:
            tree = run("write-tree", "--missing-ok", *([f"--prefix={prefix}"] if prefix else []))
        except GitError as error:
            raise InputError(
                f"git finds no files in {files / prefix}. Check that it is not ignored.\n{error}"
            ) from None
    return Snapshot(tree, [path.rstrip("/") for path in changed if path.endswith("/")])


def patched(git: Git, tree: str, patch: Path) -> str:
    with _private_index() as index:
        git.run("read-tree", tree, index=index)
        try:
            git.run("apply", "--cached", patch.resolve(), files=index.parent, index=index)
        except GitError as error:
            raise InputError(
                f"{patch} does not apply. Make it with 'git diff --relative' in the source "
                f"folder.\n{error}"
            ) from None
        return git.run("write-tree", "--missing-ok", index=index)


@contextmanager
def _private_index() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="abreast-") as folder:
        yield Path(folder, "index")
