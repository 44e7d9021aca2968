"""The history that a config means."""

import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from abreast.config.loading import LoadedConfig
from abreast.config.model import Config
from abreast.errors import InputError
from abreast.files import digest
from abreast.history.archive import Archive
from abreast.history.branch import Remote
from abreast.machines import environment, hardware
from abreast.settings.placeholders import Scope
from abreast.sources.repository import Repository
from abreast.sources.revisions import USUAL_DEFAULT_BRANCHES
from abreast.store import Store

_HOSTED = re.compile(
    r"(?:\w+://(?:[^/]*@)?|[^/@]+@)([\w.-]+\.\w+)(?::\d+(?=/))?[:/]+(.+?)(?:\.git)?/*"
)


@dataclass(frozen=True)
class Project:
    """Most comparisons need nothing of it, so it asks git only on demand."""

    loaded: LoadedConfig
    repository: Repository
    store: Store

    @property
    def name(self) -> str:
        return Path(self.url or self.repository.location).name

    @cached_property
    def url(self) -> str:
        """Of its pages on the web; empty if it has none."""
        url = self.loaded.config.history.url or self._home
        return environment.without_credentials(url).rstrip("/")

    @cached_property
    def named_folder(self) -> Path | None:
        with self.loaded.document.blaming("history"):
            named = self.loaded.config.history.folder
            return Path(Scope({}, os.environ).text(named)).expanduser().resolve() if named else None

    @property
    def may_have_files(self) -> bool:
        settings = self.loaded.config.history
        return bool(settings.folder or settings.branch) or self.store.history("").exists()

    @cached_property
    def archive(self) -> Archive:
        with self.loaded.document.blaming("history"):
            return Archive(self.named_folder or self._usual_folder(), self._remote())

    def refresh(self) -> None:
        """For a reader, who can do with what this machine already has."""
        archive = self.archive
        try:
            archive.pull()
        except InputError as error:
            print(f"Going on with the local history: {error}", file=sys.stderr)

    @cached_property
    def _origin(self) -> str:
        repository = self.repository
        found = (
            repository.location
            if repository.is_mirror
            else repository.git.ask("remote", "get-url", "origin")
        )
        return environment.without_credentials(found or "")

    @property
    def _home(self) -> str:
        hosted = _HOSTED.fullmatch(self._origin)
        return f"https://{hosted[1]}/{hosted[2]}" if hosted else ""

    def _usual_folder(self) -> Path:
        """Clones share it, by their first commit or, as shallow ones must, by their origin."""
        git, repository = self.repository.git, self.repository
        root = git.has_whole_history and git.ask(
            "rev-list", "--first-parent", "--max-parents=0", "HEAD"
        )
        names = [*filter(None, [root, self._home or self._origin])] or [repository.location]
        folders = [self.store.history(digest(name, repository.prefix)) for name in names]
        found = next(filter(Path.exists, folders), folders[0]).resolve()
        for other in {*folders} - {found} if found.exists() else ():
            with suppress(FileExistsError):
                other.symlink_to(found.name)
        return found

    def _remote(self) -> Remote | None:
        config, git = self.loaded.config, self.repository.git
        if not (branch := config.history.branch):
            return None
        if git.call("check-ref-format", f"heads/{branch}").returncode:
            raise InputError(f"'{branch}' is no name for a branch. Correct it.", branch)
        heads = (
            git.ask("symbolic-ref", "--short", ref) or ""
            for ref in ("HEAD", "refs/remotes/origin/HEAD")
        )
        is_code = branch in (
            *USUAL_DEFAULT_BRANCHES,
            *(name.removeprefix("origin/") for name in heads),
        )
        if is_code and config.history.remote in (None, "origin"):
            raise InputError(
                f"'{branch}' holds your code. Give the history a branch of its own.", branch
            )
        name = config.history.remote or (config.source if self.repository.is_mirror else "origin")
        return Remote(git, name, branch)


def scope_of(config: Config, *, on_cluster: bool) -> str:
    """Tells one job's runs from those of others that record the same commits."""
    chosen = [sorted(names) for names in (config.platform, config.benchmark, config.variant)]
    env = environment.shown(config.env)
    site = "slurm" if on_cluster else hardware.cpu_model()
    return digest(chosen, config.filter, config.routine, env, site, sorted(config.platforms))[:8]
