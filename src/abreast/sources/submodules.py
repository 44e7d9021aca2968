"""Finds the commit that a side pins for each submodule, and a repository that has it."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from abreast.errors import InputError
from abreast.machines.environment import without_credentials
from abreast.sources.git import Git, GitError
from abreast.sources.repository import Repository, is_url, mirror, open_folder
from abreast.store import Store


@dataclass(frozen=True)
class Submodule:
    name: str
    path: str
    """From the root of its parent repository."""
    url: str
    commit: str


def pinned(repository: Repository, tree: str, commit: str | None) -> list[Submodule]:
    """The submodules in `tree`, which is the source's folder at or after `commit`."""
    git = repository.git
    root = commit if repository.prefix else tree
    listing = root and git.ask("config", "--blob", f"{root}:.gitmodules", "--list", "-z")
    if not listing:
        return []
    settings = dict(entry.partition("\n")[::2] for entry in listing.split("\0") if entry)
    names = {
        path: key.removeprefix("submodule.").removesuffix(".path")
        for key, path in settings.items()
        if key.endswith(".path")
    }
    submodules = []
    for entry in git.run("ls-tree", "-r", "-d", "-z", tree).split("\0"):
        details, _, path = entry.partition("\t")
        name = names.get(repository.prefix + path)
        if (
            name
            and details.startswith("160000")
            and settings.get(f"submodule.{name}.update") != "none"
        ):
            url = git.ask("config", f"submodule.{name}.url") or settings.get(
                f"submodule.{name}.url"
            )
            submodules.append(
                Submodule(name, repository.prefix + path, url or "", details.split()[2])
            )
    return submodules


def working_copy(parent: Repository, path: str, store: Store) -> Repository | None:
    if parent.files and (parent.files / path / ".git").exists():
        return open_folder(parent.files / path, store)
    return None


def locate(parent: Repository, submodule: Submodule, store: Store) -> Repository:
    wanted = f"{submodule.commit}^{{commit}}"
    for repository in _local_copies(parent, submodule, store):
        if repository.git.object(wanted):
            return repository
    url = _absolute_url(parent, submodule.url)
    repository = mirror(url, store)
    # As in git, a remote project may not reach for this machine's files.
    is_local = not is_url(parent.location) or parent.location.startswith("file:")
    try:
        if not repository.git.object(wanted):
            repository.fetch_all(from_user=is_local)
        if not repository.git.object(wanted):
            repository.fetch(submodule.commit, from_user=is_local)
    except GitError as error:
        raise InputError(
            f"cannot fetch the submodule {submodule.path} at {submodule.commit[:10]} from "
            f"{without_credentials(url)}. Run 'git submodule update --init --recursive', or set "
            f"'submodules: false' if the build does without it.\n{error}"
        ) from None
    return repository


def _local_copies(parent: Repository, submodule: Submodule, store: Store) -> Iterator[Repository]:
    with suppress(GitError):
        if copy := working_copy(parent, submodule.path, store):
            yield copy
    kept = parent.git.own_objects.parent / "modules" / submodule.name
    if ".." not in Path(submodule.name).parts and kept.is_dir():
        yield Repository(Git(kept, kept / "objects", store.objects), str(kept))


def _absolute_url(parent: Repository, url: str) -> str:
    if not url.startswith(("./", "../")):
        return url
    base = parent.git.ask("config", "remote.origin.url") or parent.location
    host, separator, path = base.partition("://") if "://" in base else base.rpartition(":")
    return host + separator + posixpath.normpath(posixpath.join(path, url))
