"""Opens a source by path or URL."""

import re
from dataclasses import dataclass
from pathlib import Path

from abreast.errors import InputError
from abreast.files import digest, encodable, locked
from abreast.machines.environment import without_credentials
from abreast.sources import git
from abreast.sources.git import Git, GitError
from abreast.store import Store

REMOTE_HEAD = "refs/abreast/default"
_URL = re.compile(r"[a-z][a-z0-9+.-]*://|[^/]+:")


@dataclass(frozen=True)
class Repository:
    git: Git
    location: str
    """The URL or path, which may hold credentials."""
    files: Path | None = None
    """The root of the working tree, if there is one."""
    prefix: str = ""
    """The source's folder within the repository: empty, or ending in a slash."""
    is_mirror: bool = False

    def fetch(self, *refspecs: str, from_user: bool = True) -> None:
        directory = self.git.directory
        with locked(directory.with_suffix(".lock")):
            fetch = ("--git-dir", directory, "fetch", "--quiet", "--prune", "--force", "--")
            policy = {} if from_user else {"GIT_PROTOCOL_FROM_USER": "0"}
            git.output(git.call(*fetch, self.location, *refspecs, env=policy))

    def subject(self, commit: str) -> str:
        return encodable(self.git.show(commit, "%s"))

    def fetch_all(self, *, from_user: bool = True) -> None:
        self.fetch("refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*", from_user=from_user)


def is_url(source: str) -> bool:
    return bool(_URL.match(source)) and not Path(source).exists()


def open_source(source: str, store: Store) -> Repository:
    if is_url(source):
        return mirror(source, store)
    folder = Path(source).expanduser().resolve()
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}. Paths start from where the command runs.")
    try:
        return open_folder(folder, store)
    except GitError as error:
        if "not a git repository" not in str(error):
            raise
        return Repository(_bare_repository("no-history", store), str(folder), files=folder)


def open_folder(folder: Path, store: Store) -> Repository:
    questions = ("--absolute-git-dir", "--git-path", "objects", "--is-inside-work-tree")
    answers = git.output(git.call("rev-parse", *questions, "--show-prefix", cwd=folder))
    directory, objects, has_files, prefix = [*answers.split("\n"), ""][:4]
    repository = Git(Path(directory), (folder / objects).resolve(), store.objects)
    if has_files != "true":
        return Repository(repository, directory)
    root = folder.parents[prefix.count("/") - 1] if prefix else folder
    return Repository(repository, str(root), root, prefix)


def mirror(url: str, store: Store) -> Repository:
    """A copy in the store, empty until fetched. The URL is never saved in it."""
    repository = _bare_repository(digest(without_credentials(url)), store)
    return Repository(repository, url, is_mirror=True)


def _bare_repository(key: str, store: Store) -> Git:
    directory = store.repository(key)
    with locked(directory.with_suffix(".lock")):
        if not (directory / "abreast-ready").exists():
            git.output(git.call("init", "--quiet", "--bare", "--template=", directory))
            git.output(git.call("--git-dir", directory, "symbolic-ref", "HEAD", REMOTE_HEAD))
            (directory / "abreast-ready").touch()
    return Git(directory, directory / "objects", store.objects)
