"""The history that a config means."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from abreast.config.loading import LoadedConfig
from abreast.config.model import Config
from abreast.config.placeholders import Scope
from abreast.errors import InputError
from abreast.files import digest
from abreast.history.archive import Archive
from abreast.history.branch import Remote
from abreast.machines import environment, hardware
from abreast.sources.repository import Repository
from abreast.store import Store

_HOSTED = re.compile(
    r"(?:\w+://(?:[^/]*@)?|[^/@]+@)([\w.-]+\.\w+)(?::\d+(?=/))?[:/]+(.+?)(?:\.git)?/*"
)


@dataclass(frozen=True)
class Project:
    repository: Repository
    archive: Archive
    url: str
    """Of its pages on the web; empty if it has none."""

    @property
    def name(self) -> str:
        return Path(self.url or self.repository.location).name

    def refresh(self) -> None:
        """For a reader, who can do with what this machine already has."""
        try:
            self.archive.pull()
        except InputError as error:
            print(f"Going on with the local history: {error}", file=sys.stderr)


def open_project(loaded: LoadedConfig, repository: Repository, store: Store) -> Project:
    settings, git = loaded.config.history, repository.git
    origin = repository.location if repository.is_mirror else git.ask("remote", "get-url", "origin")
    hosted = _HOSTED.fullmatch(origin or "")
    url = f"https://{hosted[1]}/{hosted[2]}" if hosted else ""
    # Clones and work trees of one project share their history.
    identity = url or environment.without_credentials(origin or "")
    place = identity or (repository.location if not git.object("HEAD") else str(git.own_objects))
    with loaded.document.blaming("history"):
        named = settings.folder and Scope({}, os.environ).text(settings.folder)
        if settings.branch and git.call("check-ref-format", f"heads/{settings.branch}").returncode:
            raise InputError(f"'{settings.branch}' is no name for a branch. Correct it.", "branch")
    folder = (
        Path(named).expanduser().resolve()
        if named
        else store.history(digest(place, repository.prefix))
    )
    name = settings.remote or (loaded.config.source if repository.is_mirror else "origin")
    remote = Remote(git, name, settings.branch) if settings.branch else None
    return Project(repository, Archive(folder, remote), (settings.url or url).rstrip("/"))


def scope_of(config: Config, *, on_cluster: bool) -> str:
    """Tells one job's runs from those of others that record the same commits."""
    chosen = [sorted(names) for names in (config.platform, config.benchmark, config.variant)]
    env = {name: environment.shown(name, value) for name, value in config.env.items()}
    site = "slurm" if on_cluster else hardware.cpu_model()
    return digest(chosen, config.filter, config.routine, env, site, sorted(config.platforms))[:8]
