"""What a comparison's reports say is compared, and the name of its folder."""

import os

from abreast.config.loading import DEFAULT_FILE, LoadedConfig
from abreast.history.records import Baseline
from abreast.machines import environment
from abreast.planning.baselines import SAVED
from abreast.planning.sides import Sides
from abreast.results.comparison import Basis, Heading
from abreast.results.layout import comparison_id
from abreast.sources.sides import Revision
from abreast.verdicts.table import BASELINE, CANDIDATE

_REPEATED_KEYS = ("source", "submodules", "verdict", "margin", "routine", "asm", "cuda", "slurm")


def heading_of(loaded: LoadedConfig, sides: Sides, *, on_cluster: bool) -> Heading:
    config, saved = loaded.config, sides.saved
    baseline, candidate = sides.by_name[BASELINE], sides.by_name[CANDIDATE]
    named = [os.path.relpath(path) for path in loaded.files]
    named = [] if named == [str(DEFAULT_FILE)] else named
    setups = {BASELINE: config.baseline, CANDIDATE: config.candidate}
    contrast = {
        side: setup.model_dump(include={"platform", "variant"}, exclude_none=True)
        for side, setup in setups.items()
        if config.is_contrast
    }
    choices: dict[str, object] = {
        "config": named,
        "platform": sorted(config.platform),
        "benchmark": sorted(config.benchmark),
        "variant": sorted(config.variant),
        "filter": config.filter,
        "env": config.env,
        "contrast": contrast,
        "routine": config.routine,
        "features": config.model_dump(include={"asm", "cuda"}, exclude_none=True),
        "saved": saved and saved.name,
        "margin": config.margin,
    }
    record = saved and saved.record
    basis: Basis = (
        "saved" if record else "missing" if saved else "none" if config.alone else "revision"
    )
    first, revision = baseline.short_name, baseline.revision
    if sides.is_alone:
        first = "saved" if record else "none"
        revision = saved.revision if saved else Revision("none", None, "", dirty=False)
    options = [f"--configfile={name}" for name in named] + ["--profile=slurm"] * on_cluster
    options += [f"--{s}-{key}={name}" for s, own in contrast.items() for key, name in own.items()]
    return Heading(
        id=comparison_id(first, candidate.short_name, choices),
        baseline=revision,
        candidate=candidate.revision,
        basis=basis,
        contrast=contrast,
        filter=config.filter,
        env=environment.shown(config.env),
        baseline_env=_own_env(record, config.env) if record else None,
        command=["abreast", *_subcommand(loaded, sides), *options, *_overrides(loaded)],
    )


def _own_env(record: Baseline, env: dict[str, str]) -> dict[str, str] | None:
    """Unless it is known to be this run's."""
    kept = {name: value for name, value in record.env.items() if value is not None}
    lost = dict.fromkeys(record.env.keys() - kept.keys(), "*** (as set now)")
    return None if record.env == env else environment.shown(kept) | lost


def _subcommand(loaded: LoadedConfig, sides: Sides) -> list[str]:
    """With the commits, as far as commits can name the sides."""
    baseline, candidate = (
        [] if one.dirty or not one.commit else [one.commit]
        for one in (sides.by_name[side].revision for side in (BASELINE, CANDIDATE))
    )
    if loaded.config.alone:
        return ["measure", *candidate]
    if baseline := [SAVED + sides.saved.name] if sides.saved else baseline:
        return ["compare", *baseline, *candidate]
    return ["compare", *(f"--config=candidate={commit}" for commit in candidate)]


def _overrides(loaded: LoadedConfig) -> list[str]:
    env = loaded.config.env
    known = environment.secrets({**os.environ, **env})
    typed = (one for one in loaded.settings if one.partition("=")[0] in _REPEATED_KEYS)
    return [
        *(f"--env={name}={value}" for name, value in environment.shown(env).items()),
        *(f"--config={environment.redact(one, known)}" for one in typed),
    ]
