"""The frozen plan of one comparison. Jobs read nothing else: no branch, and no config file."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from abreast.builds.stages import Stage
from abreast.builds.task import BuildTask
from abreast.errors import InputError
from abreast.files import digest, write_text
from abreast.measuring.task import MeasureTask
from abreast.results.comparison import Heading
from abreast.results.layout import View
from abreast.store import Store

PLAN_VARIABLE = "ABREAST_PLAN"


@dataclass(frozen=True)
class Mode:
    """How the workflow was started."""

    on_cluster: bool = False
    fresh: bool = False
    rebuild: bool = False
    is_dry_run: bool = False
    account: str | None = None
    """Slurm's, from the profile."""


def job_name(label: str, key: str) -> str:
    """Readable, unique, and safe in a path and on Slurm's command line."""
    return "-".join([*re.findall(r"[A-Za-z0-9]+", label[:80]), key[:10]])


@dataclass(frozen=True)
class Work:
    """The jobs that the store does not make needless."""

    stages: dict[str, list[Stage]] = field(default_factory=dict)
    """By build: the stages that it lacks."""
    packs: dict[str, list[str]] = field(default_factory=dict)
    """By pack: the results that one job measures."""


@dataclass(frozen=True)
class Plan:
    heading: Heading
    store: Store
    on_cluster: bool
    builds: dict[str, BuildTask]
    results: dict[str, MeasureTask]
    """By their path within the comparison."""
    work: Work = field(default_factory=Work)

    @property
    def view(self) -> View:
        return View(self.heading.id)

    def save(self) -> Path:
        text = TypeAdapter(Plan).dump_json(self, exclude_defaults=True).decode()
        path = self.store.plan(digest(text))
        write_text(path, text)
        return path

    @staticmethod
    def load(path: Path) -> "Plan":
        try:
            return TypeAdapter(Plan).validate_json(path.read_bytes())
        except FileNotFoundError:
            raise InputError(
                f"This machine cannot see {path}. Set 'store' to a folder that all nodes share."
            ) from None
