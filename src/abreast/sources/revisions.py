"""Turns names into commits, and finds the baseline when none is named."""

import re
from collections.abc import Iterable
from contextlib import suppress

from abreast.errors import InputError, did_you_mean
from abreast.machines.environment import without_credentials
from abreast.sources.git import GitError
from abreast.sources.repository import REMOTE_HEAD, Repository

_FULL_HASH = re.compile(r"[0-9a-f]{40}")
USUAL_DEFAULT_BRANCHES = ("main", "master", "trunk")


def refresh(repository: Repository, revisions: Iterable[str | None]) -> None:
    """Updates a URL's mirror, unless it holds all revisions and none of them can move."""
    if all(r and _FULL_HASH.fullmatch(r) and _commit(repository, r) for r in revisions):
        return
    try:
        repository.fetch_all()
    except GitError as error:
        raise InputError(f"cannot fetch it. Check the URL and your access.\n{error}") from None
    with suppress(GitError):  # A remote's HEAD may name a branch that it lacks.
        repository.fetch(f"HEAD:{REMOTE_HEAD}")


def resolve(repository: Repository, revision: str) -> str:
    is_ref = revision.startswith("refs/") and re.fullmatch(r"[\w./-]+", revision)
    is_absent_hash = _FULL_HASH.fullmatch(revision) and not _commit(repository, revision)
    if repository.is_mirror and (is_ref or is_absent_hash):
        with suppress(GitError):  # Such as a pull request's head, which no branch holds.
            repository.fetch(f"{revision}:{revision}" if is_ref else revision)
    answer = repository.git.call("rev-parse", "--verify", "--end-of-options", revision)
    if b"ambiguous" in answer.stderr:
        raise InputError(
            f"'{revision}' is ambiguous. Write heads/{revision} for a branch, "
            f"tags/{revision} for a tag, or a longer hash."
        )
    found = answer.stdout.decode().strip()
    if answer.returncode == 0 and found.isalnum() and (commit := _commit(repository, found)):
        return commit
    raise InputError(
        f"unknown revision '{revision}' in {without_credentials(repository.location)}. "
        + _advice(repository, revision)
    )


def exists(repository: Repository, revision: str) -> bool:
    return _commit(repository, revision) is not None


def default_baseline(repository: Repository, commit: str, *, is_edited: bool) -> tuple[str, str]:
    """The commit to compare `commit` with, and why that one."""
    branch, refs = _default_branch(repository)
    fork = repository.git.ask("merge-base", commit, *refs)
    if fork is None:
        raise InputError(
            f"the candidate shares no history with {branch}. "
            "Name a baseline, or in a shallow clone run 'git fetch --unshallow'."
        )
    if fork != commit or is_edited:
        return fork, f"fork point from {branch}"
    if parent := _commit(repository, f"{commit}^"):
        return parent, "parent of the candidate"
    raise InputError(
        "the candidate has no parent to compare with. "
        "Name a baseline, or in a shallow clone run 'git fetch --deepen=1'."
    )


def _default_branch(repository: Repository) -> tuple[str, list[str]]:
    """Its name, and its local and remote refs, since either may be ahead."""
    if repository.is_mirror:
        return "the default branch", [REMOTE_HEAD]
    listing = repository.git.run(
        "for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes/origin"
    )
    targets = dict(line.split(" ") for line in listing.splitlines())
    declared = targets.get("refs/remotes/origin/HEAD", "").removeprefix("refs/remotes/origin/")
    local = [ref.removeprefix("refs/heads/") for ref in targets if ref.startswith("refs/heads/")]
    for name in (declared, *USUAL_DEFAULT_BRANCHES, *(local if len(local) == 1 else [])):
        names = (f"refs/heads/{name}", f"refs/remotes/origin/{name}")
        if refs := [ref for ref in names if ref in targets]:
            return name, refs
    raise InputError("cannot tell which branch is the default one. Name a baseline.")


def _commit(repository: Repository, name: str) -> str | None:
    return repository.git.object(f"{name}^{{commit}}")


def _advice(repository: Repository, revision: str) -> str:
    names = repository.git.run("for-each-ref", "--format=%(refname:short)").splitlines()
    if f"origin/{revision}" in names:
        return f"Did you mean 'origin/{revision}'?"
    if not names and not _commit(repository, "HEAD"):
        return "It has no commits. Point 'source' at a git repository."
    return did_you_mean(revision, [*names, "HEAD"], "Check it with 'git log', or fetch it first.")
