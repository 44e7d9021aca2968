"""The frozen plan of one comparison. Jobs read nothing else: no branch, and no config file."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from abreast.builds.stages import Stage
from abreast.builds.task import BuildTask
from abreast.errors import InputError
from abreast.files import digest, write_text
from abreast.history import archive
from abreast.history.archive import Archive
from abreast.history.records import Baseline
from abreast.measuring.task import MeasureTask
from abreast.results.alone import Stored
from abreast.results.comparison import Heading, Stop
from abreast.results.layout import View
from abreast.scheduling.board import Board, GpuPurse
from abreast.scheduling.estimates import Estimate, gpus_held
from abreast.scheduling.packs import Pack
from abreast.scheduling.requests import Site
from abreast.settings.platforms import SiteSettings
from abreast.sources.sides import Side
from abreast.store import Store

PLAN_VARIABLE = "ABREAST_PLAN"


@dataclass(frozen=True)
class Mode:
    """How the workflow was started."""

    site: Site | None = None
    """The cluster, if it runs on one."""
    fresh: bool = False
    rebuild: bool = False
    is_dry_run: bool = False


def job_name(label: str, key: str) -> str:
    """Readable, unique, and safe in a path and on Slurm's command line."""
    return "-".join([*re.findall(r"[A-Za-z0-9]+", label[:80]), key[:10]])


def stage_name(stage: Stage, build: str) -> str:
    return f"{stage}-{build}"


@dataclass(frozen=True)
class Work:
    """The jobs that the store does not make needless."""

    stages: dict[str, list[Stage]] = field(default_factory=dict)
    """By build: the stages that it lacks."""
    estimates: dict[str, Estimate] = field(default_factory=dict)
    """By result that needs measuring."""
    packs: dict[str, Pack] = field(default_factory=dict)

    @property
    def last_stages(self) -> list[str]:
        """Of the builds that compile."""
        return [stage_name("build", name) for name, due in self.stages.items() if "build" in due]

    def order_for(self, name: str) -> list[str]:
        """The pack's own results, and then its pool's others, from their far ends."""
        own = self.packs[name]
        others = (pack for pack in self.packs.values() if pack.pool == own.pool and pack is not own)
        return [*own.results, *(result for pack in others for result in reversed(pack.results))]


@dataclass(frozen=True)
class Keeping:
    """What is to become of the candidate's numbers."""

    archive: Archive
    side: Side
    save: str | None
    scope: str | None
    """Set if they are to be recorded."""


@dataclass(frozen=True)
class Plan:
    heading: Heading
    store: Store
    on_cluster: bool
    builds: dict[str, BuildTask]
    results: dict[str, MeasureTask]
    """By their path within the comparison."""
    slurm: SiteSettings
    gpu_budget: float | None
    wanted_files: dict[str, str]
    fail_on_regression: bool
    keeping: Keeping | None
    saved_file: Path | None
    """The baseline's, if it is a saved one."""
    run: str
    """Tells this run from others of the same comparison."""
    work: Work = field(default_factory=Work)

    @property
    def view(self) -> View:
        return View(self.heading.id)

    @cached_property
    def board(self) -> Board:
        return Board(self.view.boards / self.run)

    def task_of(self, result: str) -> MeasureTask:
        """What is measured for it, which changes once a saved baseline has failed to build."""
        return self.results[result].in_effect

    def stored_of(self, result: str) -> Stored | None:
        subject = self.results[result].subject
        return self._stored.get((subject.platform.name, subject.benchmark, subject.variant))

    @cached_property
    def _stored(self) -> dict[tuple[str, str, str], Stored]:
        results = archive.read(Baseline, self.saved_file).results if self.saved_file else []
        return {
            (one.platform, one.benchmark, one.variant): Stored(
                one.hardware,
                one.host,
                {point[:3]: own for point, own in zip(one.points, one.launches, strict=False)},
            )
            for one in results
        }

    def purse_of(self, result: str, held: int = 0) -> GpuPurse | None:
        """`held` is how many GPUs of a node it keeps from others, if that is known."""
        gpus = gpus_held(self.results[result].subject, held, on_cluster=self.on_cluster)
        return GpuPurse(self.board, self.gpu_budget, gpus) if self.gpu_budget and gpus else None

    def stop_of(self, result: str) -> Stop | None:
        """Why this run has left it unfinished, if it has."""
        if cause := self.results[result].subject.unavailable:
            reason, _, log = cause.partition("\n")
            return Stop(f"its GPU's architecture is unknown: {reason}", log)
        return self.board.read().ended.get(result) if result in self.work.estimates else None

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
