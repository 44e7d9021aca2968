"""One result (platform, benchmark and variant), as planned."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from abreast.builds import stages
from abreast.builds.task import BuildTask
from abreast.config.benchmarks import Benchmark, Variant
from abreast.harnesses import HARNESSES
from abreast.harnesses.harness import Harness
from abreast.machines.platform import ResolvedPlatform
from abreast.settings.platforms import Gpu
from abreast.verdicts.evidence import Rule
from abreast.verdicts.names import matching_name
from abreast.verdicts.table import BASELINE, SIDES


@dataclass(frozen=True)
class Subject:
    """What a result is about."""

    platform: ResolvedPlatform
    benchmark: str
    settings: Benchmark
    """Without its variants."""
    variant: str
    axes: dict[str, str]
    choices: list[Variant]
    """One for each axis."""
    sides: dict[str, "Subject"] = field(default_factory=dict)
    """Each side's own, where they differ in variant, platform or --env."""
    is_saved: bool = False
    """It takes the --env of a saved baseline."""

    def on(self, side: str) -> "Subject":
        return self.sides.get(side, self)

    @property
    def name(self) -> str:
        return f"{self.platform.name}/{self.benchmark}/{self.variant}"

    @property
    def gpu(self) -> Gpu | None:
        """The platform's, as many as the benchmark asks for."""
        gpu, count = self.platform.settings.gpu, self.settings.gpus
        return gpu.model_copy(update={"count": count}) if gpu and count else gpu

    @property
    def gpu_count(self) -> int:
        """On all of its nodes."""
        nodes = self.settings.mpi.nodes if self.settings.mpi else 1
        return gpu.count * nodes if (gpu := self.gpu) else 0

    @property
    def parts(self) -> list["Subject"]:
        """Each side's own or, where they share it, this one."""
        return list(self.sides.values()) or [self]

    @property
    def unavailable(self) -> str:
        return max(one.platform.unavailable for one in self.parts)

    @property
    def platform_names(self) -> set[str]:
        return {one.platform.name for one in self.parts}

    @property
    def layers(self) -> list[Variant]:
        """The sources of arguments and variables, later ones winning."""
        return [self.settings, *self.choices]


@dataclass(frozen=True)
class MeasureTask:
    subject: Subject
    builds: dict[str, BuildTask]
    commits: dict[str, str | None]
    series: Path
    rules: dict[str, Rule]
    """By judged metric."""
    budget: float
    timeout: float
    filter: str | None
    is_alone: bool = False
    """Both sides are the candidate."""
    fallback: "MeasureTask | None" = None
    """For when a saved baseline no longer builds."""

    @property
    def in_effect(self) -> "MeasureTask":
        build = self.builds[BASELINE] if self.fallback else None
        is_lost = build and stages.has_failed(build) and stages.failure(build)
        return self.fallback if self.fallback and is_lost else self

    @cached_property
    def harness(self) -> Harness:
        settings = self.subject.settings
        return HARNESSES[settings.harness].configured(settings)

    def matching_name(self, side: str, name: str) -> str:
        return matching_name(name, self.commits[side], self._contrasted_settings[side])

    @cached_property
    def _contrasted_settings(self) -> dict[str, set[str]]:
        """By side: the arguments like --key=value that the other's variant lacks."""
        args = {s: {a for one in self.subject.on(s).choices for a in one.args} for s in SIDES}
        shared = set.intersection(*args.values())
        return {s: {a.lstrip("-") for a in args[s] - shared if "=" in a} for s in SIDES}

    @property
    def build_roots(self) -> set[Path]:
        """With those that they need."""
        return {root for one in self.builds.values() for root in (one.root, *one.needs.values())}

    @property
    def selection(self) -> list[str | None]:
        return [self.subject.settings.filter, self.filter]

    def includes(self, case: str) -> bool:
        """The case belongs to the benchmark, and so shares its error budget."""
        return bool(re.search(self.subject.settings.filter or "", case))

    def selects(self, case: str) -> bool:
        names = (case, f"{self.subject.benchmark}/{case}")
        return self.includes(case) and any(re.search(self.filter or "", name) for name in names)
