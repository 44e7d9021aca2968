"""Crosses platforms, benchmarks and variants into the results of a config."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sized

from abreast.config.benchmarks import Benchmark
from abreast.config.loading import LoadedConfig
from abreast.errors import InputError, did_you_mean
from abreast.machines.platform import ResolvedPlatform
from abreast.measuring.task import Subject
from abreast.settings.document import KeyPath
from abreast.settings.placeholders import Scope

MAX_RESULTS = 10_000
DEFAULT_VARIANT = "default"


def all_subjects(loaded: LoadedConfig) -> list[Subject]:
    """Every result of the config, whatever is selected: they share the error budget."""
    every = list(platforms(loaded))
    _refuse_repeats(loaded, ("platforms",), (platform.name for platform in every))
    subjects: list[Subject] = []
    for name, benchmark in loaded.config.benchmarks.items():
        path = ("benchmarks", name)
        chosen = _choose_platforms(loaded, (*path, "platforms"), every, benchmark.platforms)
        if benchmark.exclude:
            excluded = _choose_platforms(loaded, (*path, "exclude"), every, benchmark.exclude)
            chosen = [platform for platform in chosen if platform not in excluded]
        _refuse_too_many(loaded, path, len(subjects) + len(chosen) * _crossed(benchmark.variants))
        for platform in chosen:
            variants = list(_variants(platform, name, benchmark))
            _refuse_repeats(loaded, (*path, "variants"), (subject.variant for subject in variants))
            subjects += variants
    return subjects


def selected(loaded: LoadedConfig, subjects: list[Subject]) -> list[Subject]:
    config = loaded.config
    for name in config.benchmark:
        if name not in config.benchmarks:
            advice = did_you_mean(name, config.benchmarks)
            raise loaded.document.error(("benchmark",), f"no benchmark '{name}'. {advice}")
    chosen = _choose_platforms(loaded, ("platform",), list(platforms(loaded)), config.platform)
    if config.routine:
        chosen = [one for one in chosen if bool(one.settings.gpu) == (config.routine == "gpu")]
        if not chosen:
            which = "has a 'gpu'" if config.routine == "gpu" else "is without a 'gpu'"
            message = f"no selected platform {which}. Add one, or use the other target."
            raise loaded.document.error(("platforms",), message)
    names = {platform.name for platform in chosen}
    benchmarks = set(config.benchmark or config.benchmarks)
    kept = [s for s in subjects if s.benchmark in benchmarks and names & s.platform_names]
    if not kept:
        raise loaded.document.error(
            ("platform",), "no selected benchmark runs there. Select others."
        )
    variants = dict.fromkeys(subject.variant for subject in kept)
    for name in config.variant:
        if name not in variants:
            advice = did_you_mean(name, variants)
            raise loaded.document.error(("variant",), f"no variant '{name}'. {advice}")
    return [subject for subject in kept if subject.variant in (config.variant or variants)]


def platforms(loaded: LoadedConfig) -> Iterator[ResolvedPlatform]:
    count = 0
    for key, settings in loaded.config.platforms.items():
        count += _crossed(settings.matrix)
        _refuse_too_many(loaded, ("platforms", key), count)
        for values in itertools.product(*settings.matrix.values()):
            matrix = dict(zip(settings.matrix, values, strict=True))
            if any(entry.items() <= matrix.items() for entry in settings.exclude if entry):
                continue
            scope = Scope({f"matrix.{axis}": value for axis, value in matrix.items()}, {})
            filled = {}
            for name, section in {"gpu": settings.gpu, "slurm": settings.slurm}.items():
                try:
                    filled[name] = section and section.model_validate(
                        _fill(section.model_dump(), scope)
                    )
                except InputError as error:
                    raise loaded.document.error(("platforms", key, name), str(error)) from None
            resolved = settings.model_copy(update={**filled, "matrix": {}, "exclude": []})
            yield ResolvedPlatform("-".join([key, *values]), key, matrix, resolved)


def _fill(value: object, scope: Scope) -> object:
    if isinstance(value, dict):
        return {key: _fill(item, scope) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill(item, scope) for item in value]
    return scope.text(value) if isinstance(value, str) else value


def _variants(platform: ResolvedPlatform, name: str, benchmark: Benchmark) -> Iterator[Subject]:
    settings = benchmark.model_copy(update={"variants": {}})
    for values in itertools.product(*benchmark.variants.values()):
        axes = dict(zip(benchmark.variants, values, strict=True))
        choices = [benchmark.variants[axis][value] for axis, value in axes.items()]
        yield Subject(platform, name, settings, ",".join(values) or DEFAULT_VARIANT, axes, choices)


def _choose_platforms(
    loaded: LoadedConfig, path: KeyPath, platforms: list[ResolvedPlatform], names: list[str] | None
) -> list[ResolvedPlatform]:
    known = {name for platform in platforms for name in (platform.name, platform.key_in_config)}
    for name in names or []:
        if name not in known:
            advice = did_you_mean(name, sorted(known))
            raise loaded.document.error(path, f"no platform '{name}'. {advice}")
    return [p for p in platforms if not names or p.name in names or p.key_in_config in names]


def _crossed(axes: Mapping[str, Sized]) -> int:
    return math.prod(len(values) for values in axes.values())


def _refuse_too_many(loaded: LoadedConfig, path: KeyPath, count: int) -> None:
    if count > MAX_RESULTS:
        message = (
            f"the config crosses to more than {MAX_RESULTS:,} results. Drop an axis or split it."
        )
        raise loaded.document.error(path, message)


def _refuse_repeats(loaded: LoadedConfig, path: KeyPath, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise loaded.document.error(path, f"two of them are named '{name}'. Rename one.")
        seen.add(name)
