"""The keys that say where to build and measure."""

import re
import shlex
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from abreast.settings.values import (
    MAX_AXES,
    CommandText,
    Count,
    Duration,
    Name,
    Section,
    Variables,
    Words,
    problem_at,
)

# The executor finds its jobs and their logs through these; Abreast sets the others itself.
_RESERVED_SBATCH_OPTION = re.compile(
    r"--(job-name|output|error|comment|export|parsable|wrap|chdir|array|ntasks(-per-gpu)?)(=|$)"
    r"|--(wait|clusters?)(=|$)|-[JoeDanWM]"
)


class Gpu(Section):
    api: Literal["cuda", "rocm", "intel"] = Field(
        default="cuda", description="`cuda`, `rocm` or `intel`."
    )
    arch: Words = Field(
        default=["auto"],
        description="The [architectures](gpus.md#the-architecture) to build for, such as "
        "`[89, 90]`. `auto` asks the GPU.",
    )
    count: Count = Field(default=1, description="GPUs for each result.")


class SiteSettings(Section):
    partition: str | None = Field(
        default=None, description="At the top level: for builds and CPU platforms."
    )
    account: str | None = Field(
        default=None, description="As for `sbatch`. A platform's also applies to its builds."
    )
    qos: str | None = Field(default=None, description="As for `sbatch`.")
    reservation: str | None = Field(default=None, description="As for `sbatch`.")
    constraint: str | None = Field(default=None, description="As for `sbatch`.")
    extra: str | None = Field(
        default=None,
        description="More options for `sbatch`. Those that Abreast relies on, such as "
        "`--job-name`, are refused.",
    )
    time_limit: Duration | None = Field(
        default=None,
        description="The most that a job may ask for, where a QOS allows less than the partition.",
    )
    queue_wait: Duration | None = Field(
        default=None,
        description="Work that waits longer fails, and the rest is reported. A platform's also "
        "applies to its builds. Default: `24h`.",
    )
    jobs: Count | None = Field(
        default=None, description="The most jobs that measure at once, for each kind of request."
    )

    @field_validator("extra")
    @classmethod
    def _leave_the_executors_options(cls, extra: str | None) -> str | None:
        for word in shlex.split(extra or ""):
            if _RESERVED_SBATCH_OPTION.match(word):
                raise ValueError(f"'{word}' would keep Snakemake from tracking jobs. Remove it.")
        return extra


class Slurm(SiteSettings):
    build_partition: str | None = Field(
        default=None, description="A platform's only: where its builds run."
    )
    gpu_model: str | None = Field(
        default=None, description="A platform's only: the type of GPU, as Slurm names it."
    )
    cpus: Count = Field(default=2, description="A platform's only: the cores for each rank.")

    @property
    def measuring_wishes(self) -> dict[str, Any]:
        """What was set that bears on which machine measures."""
        keys = {"partition", "gpu_model", "constraint", "cpus", "extra"}
        return self.model_dump(exclude_defaults=True, include=keys)


class Platform(Section):
    env: Variables = Field(default={}, description="Variables for building and measuring.")
    matrix: dict[Name, Annotated[Words, Field(min_length=1)]] = Field(
        default={},
        max_length=MAX_AXES,
        description="Axes of values, crossed. Each combination is a platform, named like "
        "`a100-11.8`.",
    )
    exclude: list[dict[Name, str]] = Field(
        default=[], description="Combinations to leave out, like `[{clang: 14, cuda: 12.4}]`."
    )
    options: dict[str, str] = Field(
        default={},
        description="CMake options for all of the platform's builds. They win over a build's own.",
    )
    setup: str | None = Field(
        default=None,
        description="A bash script, such as `module load gcc`, whose environment applies to "
        "building and measuring. It runs once while planning and once in each job.",
    )
    container: CommandText | None = Field(
        default=None,
        description="A [prefix](builds.md#setup-and-containers) for every step and launch, such "
        "as `apptainer exec --nv cuda.sif`.",
    )
    gpu: Gpu | None = Field(default=None, description="Makes it a GPU platform.")
    slurm: Slurm = Field(
        default_factory=Slurm, description="[For this platform's jobs](config.md#slurm)."
    )

    @model_validator(mode="after")
    def _exclusions_exist(self) -> Self:
        for axis, value in (pair for entry in self.exclude for pair in entry.items()):
            if value not in self.matrix.get(axis, []):
                raise problem_at("exclude", f"the matrix has no {axis} of '{value}'. Correct it.")
        return self
