"""The config at a commit that the project vouches for, and the requests that it allows."""

import tempfile
from contextlib import chdir
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from abreast.config.github import USUAL_COMMAND, GitHub
from abreast.config.loading import DEFAULT_FILE, load
from abreast.config.model import Config
from abreast.errors import InputError
from abreast.github.client import ApiError, Client
from abreast.github.commands import Command
from abreast.github.request import Request
from abreast.results.comparison import PLACE_KEYS


@dataclass
class Rules:
    client: Client
    path: str
    commit: str
    call: str
    """The name of this call of the workflow."""

    @cached_property
    def content(self) -> bytes | None:
        return self.client.file(self.path, self.commit)

    @cached_property
    def config(self) -> Config:
        is_crate = self.path == str(DEFAULT_FILE) and self.content is None
        if is_crate and self.client.file("Cargo.toml", self.commit) is not None:
            return Config()
        if self.content is None:
            raise InputError(f"The target branch has no {self.path}. Commit it there first.")
        with tempfile.TemporaryDirectory(prefix="abreast-") as scratch, chdir(scratch):
            Path(self.path).parent.mkdir(parents=True, exist_ok=True)
            Path(self.path).write_bytes(self.content)
            return load([Path(self.path)]).config

    @property
    def triggers(self) -> GitHub:
        """A broken config is for those to hear of who meant to use it."""
        try:
            return self.config.github
        except ApiError:
            raise
        except InputError:
            return GitHub()

    def request(self, command: Command | None = None, **facts: Any) -> Request:
        config = self.config
        name = command.name if command else USUAL_COMMAND
        context = "/".join(["abreast", self.call, *[name] * (name != USUAL_COMMAND)])
        # Looking into a regression must not turn its status green.
        is_gate = config.fail_on_regression and not (command and command.alters_the_question)
        is_here = config.history.remote in (None, "origin")
        facts.setdefault(
            "comment", config.github.comment if config.github.commit_comments else "never"
        )
        settings = [
            *facts.pop("settings", []),
            *(_selection(config.github, command) if command else []),
        ]
        return Request(
            name=self.call,
            configfile=None if self.content is None else self.path,
            config_commit=self.commit,
            settings=settings,
            status_name=context if is_gate else None,
            history_branch=config.history.branch if is_here else None,
            **facts,
        )


def _selection(github: GitHub, command: Command) -> list[str]:
    defined = github.all_commands[command.name]
    chosen = defined.model_dump(include={*PLACE_KEYS})
    pattern = command.filter or defined.filter
    return [
        *(f"{key}={name}" for key, names in chosen.items() for name in names),
        *([f"filter={pattern}"] if pattern else []),
        *(f"env={name}={value}" for name, value in (defined.env | command.env).items()),
    ]
