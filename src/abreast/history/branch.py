"""Mirrors a history's folder on a git branch. Files are only added, so no two pushes conflict."""

import os
import random
import re
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from abreast.errors import InputError
from abreast.files import write_bytes, write_text
from abreast.settings.placeholders import Scope
from abreast.sources.git import Git, GitError, Tree

TIP = ".tip"
_OWN_FILE = re.compile(r"(runs|checks|baselines/\w[\w.+-]*)/\w[\w-]*\.json", re.ASCII)
_MOST_ATTEMPTS = 60
_FILES_AT_ONCE = 200
_AUTHOR = ("-c", "user.name=Abreast", "-c", "user.email=abreast@localhost")


@dataclass(frozen=True)
class Remote:
    git: Git
    """The source's, whose settings hold the credentials."""
    name: str
    """A remote's name, or a URL or path, with its placeholders unfilled."""
    branch: str

    def url(self, *options: str) -> str:
        """Given a name, git would point a ref of the user's at objects that only the store has."""
        name = Scope({}, os.environ).text(self.name)
        url = self.git.ask("remote", "get-url", *options, "--", name) or name
        return str(Path(url).resolve()) if Path(url).exists() else url


def pull(folder: Path, remote: Remote) -> None:
    try:
        tip = _fetch(folder, remote)
        missing = sorted(_files_at(remote.git, tip) - _files_in(folder))
    except GitError as error:
        raise InputError(
            f"cannot read the history's branch {remote.branch}. Check 'history.remote'.\n{error}"
        ) from None
    for start in range(0, len(missing), _FILES_AT_ONCE):
        files = Tree(remote.git, "", tip, str(tip)).read(missing[start : start + _FILES_AT_ONCE])
        for name, data in files.items():
            write_bytes(folder / name, data)


def push(folder: Path, remote: Remote) -> None:
    try:
        tip = _fetch(folder, remote)
        for attempt in range(1, _MOST_ATTEMPTS + 1):
            if not (new := sorted(_files_in(folder) - _files_at(remote.git, tip))):
                return
            update = f"{_commit(folder, new, remote.git, tip)}:refs/heads/{remote.branch}"
            try:
                remote.git.run("push", "--no-follow-tags", "--", remote.url("--push"), update)
                return
            except GitError:
                time.sleep(random.uniform(0, min(3, 0.2 * attempt)))
                before, tip = tip, _fetch(folder, remote)
                # Unless another writer got in first, trying again and again would not help.
                if attempt == _MOST_ATTEMPTS or (tip == before and attempt > 3):
                    raise
    except GitError as error:
        raise InputError(
            f"cannot push to the history's branch {remote.branch}. The files are kept in {folder}, "
            f"and go with the next push. Check 'history.remote' and your access.\n{error}"
        ) from None


def copy_unpushed(folder: Path, git: Git, destination: Path) -> None:
    """For another machine to push: what the branch lacked at the last pull."""
    for name in _files_in(folder) - _files_at(git, _known_tip(folder, git)):
        write_bytes(destination / name, (folder / name).read_bytes())


def _known_tip(folder: Path, git: Git) -> str | None:
    note = folder / TIP
    return git.object(f"{note.read_text()}^{{commit}}") if note.exists() else None


def _fetch(folder: Path, remote: Remote) -> str | None:
    """The branch's tip, if it exists yet."""
    git, ref = remote.git, f"refs/heads/{remote.branch}"
    listed = (line.split() for line in git.run("ls-remote", "--", remote.url(), ref).splitlines())
    tip = next((commit for commit, name in listed if name == ref), None)
    known = _known_tip(folder, git)
    if tip and tip != known:
        plain = ("--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules")
        since = [f"--negotiation-tip={known}"] if known else []
        git.run("fetch", "--quiet", *plain, *since, "--", remote.url(), ref)
        write_text(folder / TIP, tip)
    return tip


def _files_at(git: Git, tip: str | None) -> set[str]:
    listing = git.run("ls-tree", "-rz", "--name-only", "--full-tree", tip) if tip else ""
    return {*filter(_OWN_FILE.fullmatch, listing.split("\0"))}


def _files_in(folder: Path) -> set[str]:
    names = (str(path.relative_to(folder)) for path in folder.rglob("*.json"))
    return {*filter(_OWN_FILE.fullmatch, names)}


def _commit(folder: Path, names: list[str], git: Git, parent: str | None) -> str:
    """Whatever else the branch holds stays."""
    with tempfile.TemporaryDirectory(prefix="abreast-") as scratch:

        def run(*args: str, stdin: str = "") -> str:
            return git.run(*args, files=folder, index=Path(scratch, "index"), stdin=stdin)

        run("read-tree", parent or "--empty")
        blobs = run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin="\n".join(names))
        entries = (
            f"100644 {blob}\t{name}\n" for blob, name in zip(blobs.split(), names, strict=True)
        )
        run("update-index", "--index-info", stdin="".join(entries))
        parents = ("-p", parent) if parent else ()
        return run(*_AUTHOR, "commit-tree", *parents, "-m", "Record benchmarks", run("write-tree"))
