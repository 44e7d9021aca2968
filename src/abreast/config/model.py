"""A whole config. The schema for editors and the tables of docs/config.md are made from it."""

from pydantic import Field

from abreast.builds.recipe import Build
from abreast.config.benchmarks import Benchmark, Verdict
from abreast.config.github import GitHub
from abreast.config.options import Options
from abreast.settings.platforms import Platform, SiteSettings
from abreast.settings.values import Duration, Name, Section


class SideSettings(Section):
    short_for = "revision"

    revision: str | None = Field(
        default=None, description="A revision; for the baseline also a [saved name](baselines.md)."
    )
    patch: str | None = Field(
        default=None, description="A file to apply to the `revision`, or to the working tree."
    )
    variant: Name | None = Field(
        default=None,
        description="This side's [variant](config.md#variants-or-platforms-as-sides).",
    )
    platform: Name | None = Field(
        default=None,
        description="This side's [platform](config.md#variants-or-platforms-as-sides).",
    )


class History(Section):
    short_for = "folder"

    folder: str | None = Field(
        default=None, description="For example a CI cache. Default: in the store."
    )
    branch: str | None = Field(default=None, description="Mirror the history on this branch.")
    remote: str | None = Field(
        default=None, description="That branch's remote, by name or URL. Default: `origin`."
    )
    url: str | None = Field(
        default=None,
        description="The project's web address, to which `/commit/HASH` is added. Default: from "
        "`origin`.",
    )
    aliases: dict[str, str] = Field(
        default={}, description="New names for renamed cases, so that their series go on."
    )


class Project(Section):
    source: str = Field(
        default=".",
        description="A git repository by path or URL, or a folder in one. Of a folder, only that "
        "folder is checked out.",
    )
    submodules: bool = Field(
        default=True, description="Check out each side's own submodules, recursively."
    )
    baseline: SideSettings = Field(
        default_factory=SideSettings,
        description="The old [side](config.md#sides). A text is short for its `revision`. "
        "Default: where the candidate forked from the default branch.",
    )
    candidate: SideSettings = Field(
        default_factory=SideSettings,
        description="The new [side](config.md#sides). A text is short for its `revision`. "
        "Default: the working tree.",
    )
    store: str | None = Field(
        default=None,
        description="Where builds and launches are kept. Keep it outside the source: cargo reads "
        "the settings of parent folders. Default: `$ABREAST_STORE`, else `abreast` in "
        "`$XDG_DATA_HOME` or `~/.local/share`.",
    )
    platforms: dict[Name, Platform] = Field(
        default_factory=lambda: {"cpu": Platform()},
        min_length=1,
        description="[Where to build and measure](config.md#platforms), by name. Default: one "
        "named `cpu`.",
    )
    builds: dict[Name, Build] = Field(
        default={}, description="[How to build](config.md#builds), by name."
    )
    benchmarks: dict[Name, Benchmark] = Field(
        default={},
        description="[What to launch](config.md#benchmarks), by name. Required, but "
        "[not for a cargo project](rust.md).",
    )
    output_variable: Name | None = Field(
        default=None,
        description="The [project's own variable](rust.md#the-projects-output-variable) for its "
        "output style.",
    )
    slurm: SiteSettings = Field(
        default_factory=SiteSettings, description="[For every job](config.md#slurm)."
    )
    history: History = Field(
        default_factory=History,
        description="[Where runs and baselines are kept](history.md#where-it-is-kept). A text is "
        "short for its `folder`.",
    )
    github: GitHub = Field(
        default_factory=GitHub,
        description="How [pull requests and comments](github.md) start runs and get answers.",
    )
    budget: Duration = Field(
        default=600,
        json_schema_extra={"default": "10m"},
        description="Most measuring time for one result. Every case gets a warm-up and one pair, "
        "even past it. Failed launches do not count.",
    )
    gpu_budget: Duration | None = Field(
        default=None, description="[Most GPU time](sharing.md#the-gpu-budget) for one whole run."
    )
    timeout: Duration | None = Field(
        default=None,
        description="Time limit of one launch. It ends all processes that the launch started. "
        "Default: the budget, at least `1m`.",
    )
    verdict: Verdict = Field(
        default_factory=Verdict, description="Which changes [count](verdicts.md)."
    )


class Config(Options, Project):
    @property
    def is_contrast(self) -> bool:
        """The sides differ in variant or platform."""
        return any(side.variant or side.platform for side in (self.baseline, self.candidate))
