"""Every key of a config. docs/config.md describes them."""

import re
import shlex
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from abreast.config.document import Blank
from abreast.config.values import (
    CommandText,
    Count,
    Duration,
    Name,
    Pattern,
    Percentage,
    Section,
    Variables,
    Words,
    one_of,
    problem_at,
)
from abreast.harnesses import HARNESSES
from abreast.harnesses.regex import LONE_CASE, Regex, check_pattern

# The executor finds its jobs and their logs through these; Abreast sets the others itself.
_RESERVED_SBATCH_OPTION = re.compile(
    r"--(job-name|output|error|comment|export|parsable|wrap|chdir|array|ntasks(-per-gpu)?)(=|$)"
    r"|-[JoeDan]"
)


class SideSettings(Section):
    revision: str | None = None
    patch: str | None = None
    variant: Name | None = None
    platform: Name | None = None


class Gpu(Section):
    api: Literal["cuda", "rocm", "intel"] = "cuda"
    arch: Words = Field(default=["auto"])
    count: Count = 1


class SiteSettings(Section):
    partition: str | None = None
    account: str | None = None
    qos: str | None = None
    reservation: str | None = None
    constraint: str | None = None
    extra: str | None = None
    time_limit: Duration | None = None
    queue_wait: Duration | None = None
    jobs: Count | None = None

    @field_validator("extra")
    @classmethod
    def _leave_the_executors_options(cls, extra: str | None) -> str | None:
        for word in shlex.split(extra or ""):
            if _RESERVED_SBATCH_OPTION.match(word):
                raise ValueError(f"'{word}' would keep Snakemake from tracking jobs. Remove it.")
        return extra


class Slurm(SiteSettings):
    build_partition: str | None = None
    gpu_model: str | None = None
    cpus: Count = 2

    @property
    def measuring_wishes(self) -> dict[str, Any]:
        """What was set that bears on which machine measures."""
        keys = {"partition", "gpu_model", "constraint", "cpus", "extra"}
        return self.model_dump(exclude_defaults=True, include=keys)


class Platform(Section):
    env: Variables = Field(default={})
    matrix: dict[Name, Annotated[Words, Field(min_length=1)]] = Field(default={})
    exclude: list[dict[Name, str]] = Field(default=[])
    options: dict[str, str] = Field(default={})
    setup: str | None = None
    container: CommandText | None = None
    gpu: Gpu | None = None
    slurm: Slurm = Field(default_factory=Slurm)

    @model_validator(mode="after")
    def _exclusions_exist(self) -> Self:
        for axis, value in (pair for entry in self.exclude for pair in entry.items()):
            if value not in self.matrix.get(axis, []):
                raise problem_at("exclude", f"the matrix has no {axis} of '{value}'. Correct it.")
        return self


class CMake(Section):
    options: dict[str, str] = Field(default={})
    targets: Words = Field(default=[])
    folder: str = "."
    preset: str | None = None
    install: bool = False
    align: bool = True


class Cargo(Section):
    features: Words = Field(default=[])
    x86_features: Words = Field(default=[])
    asm: bool | None = None
    cuda: bool | None = None
    default_features: bool = True
    package: str | None = None
    benches: Words = Field(default=[])
    folder: str = "."
    align: bool = True


class Build(Section):
    cmake: CMake | None = None
    cargo: Cargo | None = None
    shell: CommandText | None = None
    after: CommandText | None = None
    needs: Words = Field(default=[])
    source: str | None = None
    revision: str | None = None
    cache: bool = True
    env: Variables = Field(default={})

    @model_validator(mode="after")
    def _one_system(self) -> Self:
        if [self.cmake, self.cargo, self.shell].count(None) != 2:
            raise ValueError("give exactly one of 'cmake', 'cargo' and 'shell'.")
        if self.revision and not self.source:
            raise problem_at("revision", "only a build with its own 'source' is pinned. Add one.")
        return self


class Verdict(Section):
    threshold: Percentage | None = None
    resolution: Percentage | None = None


class Metric(Verdict):
    direction: Literal["lower", "higher"] | None = None


class Variant(Section):
    env: Variables = Field(default={})
    args: list[str] = Field(default=[])


class CTest(Section):
    label: str | None = None
    name: str | None = None
    folder: str = "."


class Mpi(Section):
    ranks: Count
    nodes: Count = 1
    launcher: CommandText = "mpiexec -n ${ranks}"

    @model_validator(mode="after")
    def _each_node_has_a_rank(self) -> Self:
        if self.nodes > self.ranks:
            raise problem_at("nodes", "there are more nodes than ranks. Lower it.")
        return self


class Benchmark(Variant):
    harness: Annotated[str, one_of("harness", lambda: list(HARNESSES))] = "criterion"
    build: str | None = None
    command: CommandText | None = None
    bench: str | None = None
    ctest: CTest | None = None
    targets: Words = Field(default=[])
    self_contained: bool = False
    pattern: dict[Name, Pattern] = Field(default={})
    unit: str | None = None
    cwd: str | None = None
    filter: Pattern | None = None
    direction: Literal["lower", "higher"] | None = None
    platforms: Annotated[Words, Field(min_length=1)] | None = None
    exclude: Words = Field(default=[])
    variants: dict[Name, Annotated[dict[Name, Variant], Field(min_length=1)]] = Field(default={})
    gpus: Count | None = None
    exclusive: bool = False
    mpi: Mpi | None = None
    budget: Duration | None = None
    timeout: Duration | None = None
    verdict: Verdict = Field(default_factory=Verdict)
    metrics: dict[Name, Metric] = Field(default={})

    @field_validator("metrics", mode="before")
    @classmethod
    def _names_alone_take_the_defaults(cls, value: Any) -> Any:
        names = [value] if isinstance(value, str) else value
        is_names = isinstance(names, list) and all(isinstance(name, str) for name in names)
        return {name: {} for name in names} if is_names else value

    @field_validator("ctest", mode="before")
    @classmethod
    def _text_is_a_label(cls, value: Any) -> Any:
        return (
            {"label": value} if isinstance(value, str) and not isinstance(value, Blank) else value
        )

    @field_validator("mpi", mode="before")
    @classmethod
    def _a_number_counts_ranks(cls, value: Any) -> Any:
        is_number = isinstance(value, str) and not isinstance(value, Blank)
        return {"ranks": value} if is_number else value

    @field_validator("pattern", mode="before")
    @classmethod
    def _one_pattern_needs_no_name(cls, value: Any) -> Any:
        return {LONE_CASE: value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _one_program(self) -> Self:
        given = [key for key in ("command", "bench", "ctest") if getattr(self, key)]
        if len(given) > 1:
            raise problem_at(given[1], f"give either '{given[0]}' or '{given[1]}', not both.")
        return self

    @model_validator(mode="after")
    def _patterns_suit(self) -> Self:
        if self.harness == Regex.name and not self.pattern:
            raise problem_at("pattern", "this key is required. Add one like 'took ([0-9.]+) ms'.")
        if self.harness != Regex.name and (self.pattern or self.unit):
            key = "pattern" if self.pattern else "unit"
            raise problem_at(key, "only harness regex takes this. Remove it.")
        try:
            for pattern in self.pattern.values():
                check_pattern(pattern, self.unit)
        except ValueError as error:
            raise problem_at("pattern", str(error)) from None
        return self


class History(Section):
    folder: str | None = None
    branch: str | None = None
    remote: str | None = None
    url: str | None = None
    aliases: dict[str, str] = Field(default={})


class Config(Section):
    source: str = "."
    submodules: bool = True
    baseline: SideSettings = Field(default_factory=SideSettings)
    candidate: SideSettings = Field(default_factory=SideSettings)
    store: str | None = None
    platforms: dict[Name, Platform] = Field(
        default_factory=lambda: {"cpu": Platform()}, min_length=1
    )
    builds: dict[Name, Build] = Field(default={})
    benchmarks: dict[Name, Benchmark] = Field(default={})
    output_variable: Name | None = None
    slurm: SiteSettings = Field(default_factory=SiteSettings)
    history: History = Field(default_factory=History)
    budget: Duration = 600
    gpu_budget: Duration | None = None
    timeout: Duration | None = None
    verdict: Verdict = Field(default_factory=Verdict)

    # The rest is usually given on the command line.
    platform: Words = Field(default=[])
    benchmark: Words = Field(default=[])
    variant: Words = Field(default=[])
    alone: bool = False
    save: str | None = None
    record: bool = False
    commits: str | None = None
    most_commits: Count = 10
    margin: Percentage | None = None
    routine: Literal["cpu", "gpu"] | None = None
    asm: bool | None = None
    cuda: bool | None = None
    filter: Pattern | None = None
    env: Variables = Field(default={})
    fresh: bool = False
    rebuild: bool = False
    json_file: str | None = Field(default=None, alias="json")
    markdown: str | None = None
    html: str | None = None
    export: dict[str, str] = Field(default={})
    fail_on_regression: bool = False

    @property
    def wanted_files(self) -> dict[str, str]:
        """By format."""
        named = {"json": self.json_file, "markdown": self.markdown, "html": self.html}
        return {key: name for key, name in named.items() if name is not None} | self.export

    @property
    def is_contrast(self) -> bool:
        """The sides differ in variant or platform."""
        return any(side.variant or side.platform for side in (self.baseline, self.candidate))

    @field_validator("history", mode="before")
    @classmethod
    def _text_is_a_folder(cls, value: Any) -> Any:
        return (
            {"folder": value} if isinstance(value, str) and not isinstance(value, Blank) else value
        )

    @field_validator("baseline", "candidate", mode="before")
    @classmethod
    def _text_is_a_revision(cls, value: Any) -> Any:
        return {"revision": value} if isinstance(value, str) else value
