"""The keys that say what to launch, and how to judge it."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from abreast.builds.ctest import CTest
from abreast.harnesses import HARNESSES
from abreast.harnesses.regex import LONE_CASE, Regex, check_pattern
from abreast.settings.values import (
    MAX_AXES,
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

_DIRECTION = "`lower` or `higher`: which is better, for values that are neither times nor rates."
_OVERRIDES = "Overrides the top level's."


class Verdict(Section):
    threshold: Percentage | None = Field(
        default=None, description="Smaller changes are not reported. Default: `1%`."
    )
    resolution: Percentage | None = Field(
        default=None,
        description="`unchanged` means shown to be smaller than this. Default: `5%`, or the "
        "threshold if larger.",
    )


class Metric(Verdict):
    threshold: Percentage | None = Field(default=None, description="Overrides the `verdict`'s.")
    resolution: Percentage | None = Field(default=None, description="Overrides the `verdict`'s.")
    direction: Literal["lower", "higher"] | None = Field(default=None, description=_DIRECTION)


class Variant(Section):
    env: Variables = Field(default={}, description="More variables.")
    args: list[str] = Field(default=[], description="More arguments, as a list.")


class Mpi(Section):
    short_for = "ranks"

    ranks: Count = Field(description="The number of ranks in all.")
    nodes: Count = Field(default=1, description="The nodes that they are spread over.")
    launcher: CommandText = Field(
        default="mpiexec -n ${ranks}", description="What goes before the command."
    )

    @model_validator(mode="after")
    def _each_node_has_a_rank(self) -> Self:
        if self.nodes > self.ranks:
            raise problem_at("nodes", "there are more nodes than ranks. Lower it.")
        return self


class Benchmark(Variant):
    harness: Annotated[str, one_of("harness", list(HARNESSES))] = Field(
        default="criterion",
        description="[What writes the results](harnesses.md). Required with a `command` or "
        "`ctest`.",
    )
    build: str | None = Field(
        default=None,
        description="The build that makes it. Leave it out for a script. Without a `command`, it "
        "defaults to the only build.",
    )
    command: CommandText | None = Field(
        default=None,
        description="The [command](config.md#commands) to launch. Its first word may be a glob "
        "for [several programs](harnesses.md#several-programs).",
    )
    bench: str | None = Field(
        default=None,
        description="For a cargo build, in place of `command`: the bench target. Default: the one "
        "named like the benchmark, or the only one.",
    )
    ctest: CTest | None = Field(
        default=None,
        description="In place of `command`: CTest's tests. A text is short for their `label`.",
    )
    targets: Words = Field(
        default=[], description="The [CMake targets](builds.md#targets) that it needs."
    )
    self_contained: bool = Field(
        default=False,
        description="`true` [spares its launches](builds.md#each-sides-own-libraries) when both "
        "sides' binaries are identical.",
    )
    pattern: dict[Name, Pattern] = Field(
        default={},
        description="For [harness `regex`](harnesses.md#regex): a regular expression, or several "
        "by name.",
    )
    unit: str | None = Field(default=None, description="Of the numbers that `pattern` finds.")
    cwd: str | None = Field(
        default=None,
        description="Where it is launched. Default: `${source}`, a cargo bench's package folder, "
        "or a test's own.",
    )
    filter: Pattern | None = Field(
        default=None,
        description="A regular expression: only matching cases belong to the benchmark.",
    )
    direction: Literal["lower", "higher"] | None = Field(default=None, description=_DIRECTION)
    platforms: Annotated[Words, Field(min_length=1)] | None = Field(
        default=None, description="Where it runs. Default: everywhere."
    )
    exclude: Words = Field(default=[], description="The platforms where it does not run.")
    variants: dict[Name, Annotated[dict[Name, Variant], Field(min_length=1)]] = Field(
        default={},
        max_length=MAX_AXES,
        description="Axes, crossed. Each value of an axis has `env` and `args`. A variant is "
        "named by its values, like `batched,in-order`, or `default`.",
    )
    gpus: Count | None = Field(
        default=None, description="GPUs on each node, in place of the platform's `gpu.count`."
    )
    exclusive: bool = Field(
        default=False,
        description="`true` takes [the whole node](sharing.md#what-a-benchmark-can-ask-for).",
    )
    mpi: Mpi | None = Field(
        default=None,
        description="Launch it with [MPI](sharing.md#what-a-benchmark-can-ask-for). A number is "
        "short for its `ranks`.",
    )
    budget: Duration | None = Field(default=None, description=_OVERRIDES)
    timeout: Duration | None = Field(default=None, description=_OVERRIDES)
    verdict: Verdict = Field(default_factory=Verdict, description=_OVERRIDES)
    metrics: dict[Name, Metric] = Field(
        default={}, description="What is [judged](config.md#metrics). Default: `time`."
    )

    @field_validator("metrics", mode="before", json_schema_input_type=Words | dict[Name, Metric])
    @classmethod
    def _names_alone_take_the_defaults(cls, value: Any) -> Any:
        names = [value] if isinstance(value, str) else value
        is_names = isinstance(names, list) and all(isinstance(name, str) for name in names)
        return {name: {} for name in names} if is_names else value

    @field_validator("pattern", mode="before", json_schema_input_type=str | dict[Name, Pattern])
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
