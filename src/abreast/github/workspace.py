"""The runner's copy of the repository, checked out at the commit whose config applies."""

import re
import tempfile
from contextlib import chdir
from pathlib import Path

from abreast.config.loading import load
from abreast.errors import InputError
from abreast.github import credentials, runner
from abreast.github.request import Request
from abreast.history.project import Project
from abreast.planning.planner import open_store
from abreast.planning.sides import open_own_project
from abreast.sources import git

LFS = "lfs"


def home_of(request: Request) -> Path:
    """Apart, so that no trusted run has a stranger's commit within reach."""
    kind = "trusted" if request.is_trusted else "forks"
    return Path(runner.variable("GITHUB_WORKSPACE"), ".abreast", kind).resolve()


def tree_of(request: Request) -> Path:
    return home_of(request) / "tree"


def throwaway_store(request: Request) -> Path:
    """For a stranger's run."""
    return home_of(request) / "store"


def fetch(request: Request) -> None:
    """The only step on the measuring machine that has the token."""
    tree, url = tree_of(request), runner.repository_url()
    credentials.lend_to_git()
    tree.mkdir(parents=True, exist_ok=True)
    clear(request)

    def run(*args: str) -> None:
        git.output(git.call(*args, cwd=tree))

    named = (request.config_commit, request.candidate, request.baseline if request.basis else "")
    commits = {one for one in named if re.fullmatch("[0-9a-f]{40,64}", one or "")}
    try:
        run("init", "--quiet", "--template=", "--initial-branch=abreast/none")
        run("config", "remote.origin.url", url)
        run(
            *("fetch", "--quiet", "--force", "--prune", "--no-recurse-submodules", "--", url),
            *("refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*", *map(str, commits)),
        )
        if not request.is_trusted:  # It cannot write to .git.
            run("config", "lfs.storage", str(throwaway_store(request) / LFS))
        # Fails without git-lfs. If a file is missed, its checkout will say so.
        git.call("lfs", "fetch", "origin", *map(str, commits), cwd=tree)
        run("checkout", "--quiet", "--force", "--detach", request.config_commit)
    except git.GitError as error:
        raise InputError(f"Cannot fetch {url}. The job needs 'contents: read'.\n{error}") from None
    if request.history_branch:
        open_project(request).archive.pull()


def open_project(request: Request) -> Project:
    if not (tree_of(request) / ".git").exists():
        raise InputError("Nothing was fetched. Run 'abreast github fetch' first.")
    with chdir(tree_of(request)):
        loaded = load([Path(request.configfile)] if request.configfile else [])
        project = open_own_project(loaded, open_store(loaded), [None])
        kept = {"store": project.store.root, "history.folder": project.archive.folder}
    if request.history_branch or (request.pull and not request.save):
        del kept["history.folder"]
    for key, folder in kept.items():
        if folder.is_relative_to(tree_of(request)):
            raise InputError(
                f"'{key}' lies in the checkout, which is emptied for each run. "
                "Remove it from the config, or name a lasting folder."
            )
    return project


def clear(request: Request) -> None:
    """Of all but git's own files. A temporary folder's removal also copes with locked folders."""
    home, tree = home_of(request), tree_of(request)
    leftovers = {*home.iterdir(), *tree.iterdir()} - {tree, tree / ".git"}
    with tempfile.TemporaryDirectory(dir=home) as trash:
        for number, path in enumerate(leftovers):
            if path.is_dir() and not path.is_symlink():
                path.chmod(0o700)
            path.rename(Path(trash, str(number)))
