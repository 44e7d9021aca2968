"""The defaults that depend on other keys."""

import os

from abreast.builds.recipe import Build
from abreast.builds.systems.cargo import Cargo
from abreast.config.model import Config
from abreast.settings.platforms import Gpu, Platform

_USUAL_OUTPUT = "commit-comment"


def with_defaults(config: Config) -> Config:
    builds = config.builds or ({} if config.benchmarks else {"crate": Build(cargo=Cargo())})
    benchmarks = dict(config.benchmarks)
    for name, benchmark in benchmarks.items():
        if len(builds) == 1 and not (benchmark.build or benchmark.command):
            benchmarks[name] = benchmark.model_copy(update={"build": next(iter(builds))})
    platforms = dict(config.platforms)
    if config.routine == "gpu" and "platforms" not in config.model_fields_set:
        platforms = {"gpu": Platform(gpu=Gpu())}
    if (variable := config.output_variable) and variable not in os.environ:
        for name, platform in platforms.items():
            env = {variable: _USUAL_OUTPUT, **platform.env}
            platforms[name] = platform.model_copy(update={"env": env})
    update = {"builds": builds, "benchmarks": benchmarks, "platforms": platforms}
    return config.model_copy(update=update)
