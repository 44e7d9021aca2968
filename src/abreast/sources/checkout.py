"""Writes a side's files into a folder."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from abreast.sources import git
from abreast.sources.git import Tree


def check_out(trees: Sequence[Tree], destination: Path) -> None:
    for tree in trees:
        folder = destination / tree.path
        folder.mkdir(parents=True, exist_ok=True)
        _lend_history(tree, folder)
        # Through the source's own repository, whose filters (LFS, line endings) then apply.
        index = folder / ".git" / "index"
        tree.git.run("read-tree", "--reset", "-u", tree.tree, files=folder, index=index)


def _lend_history(tree: Tree, folder: Path) -> None:
    """Makes the folder a repository at the right commit, for builds that run `git describe`."""
    hash_name = {"GIT_DEFAULT_HASH": "sha256" if len(tree.tree) == 64 else "sha1"}
    git.output(git.call("init", "--quiet", "--template=", folder, env=hash_name))
    alternates = f"{tree.git.own_objects}\n{tree.git.new_objects}\n"
    (folder / ".git/objects/info/alternates").write_text(alternates)
    if tree.commit is None:
        return
    if (shallow := tree.git.own_objects.with_name("shallow")).exists():
        shutil.copy(shallow, folder / ".git")
    (folder / ".git/HEAD").write_text(f"{tree.commit}\n")
    tags = tree.git.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    if tags:
        (folder / ".git/packed-refs").write_text(f"{tags}\n", errors="surrogateescape")
