"""What a comparison's reports say is compared, and the name of its folder."""

import os

from abreast.config.loading import DEFAULT_FILE, LoadedConfig
from abreast.machines import environment
from abreast.planning.baselines import SAVED
from abreast.planning.sides import Sides
from abreast.results.comparison import Basis, Heading
from abreast.results.layout import comparison_id
from abreast.sources.sides import Revision
from abreast.verdicts.table import BASELINE, CANDIDATE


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
    features = config.model_dump(include={"asm", "cuda"}, exclude_none=True)
    choices: dict[str, object] = {
        "config": named,
        "platform": sorted(config.platform),
        "benchmark": sorted(config.benchmark),
        "variant": sorted(config.variant),
        "filter": config.filter,
        "env": config.env,
        "contrast": contrast,
        "routine": config.routine,
        "features": features,
        "saved": saved and saved.name,
        "margin": config.margin,
    }
    env = {name: environment.shown(name, value) for name, value in config.env.items()}
    options = [f"--configfile={name}" for name in named] + ["--profile=slurm"] * on_cluster
    options += [f"--env={name}={value}" for name, value in env.items()]
    options += [f"--{s}-{key}={name}" for s, own in contrast.items() for key, name in own.items()]
    options += [f"--{'' if is_on else 'no-'}{name}" for name, is_on in features.items()]
    options += [f"--config=routine={config.routine}"] * bool(config.routine)
    record = saved and saved.record
    basis: Basis = (
        "saved" if record else "missing" if saved else "none" if config.alone else "revision"
    )
    first = (
        "none"
        if sides.is_alone and not record
        else "saved"
        if sides.is_alone
        else baseline.short_name
    )
    return Heading(
        id=comparison_id(first, candidate.short_name, choices),
        baseline=(saved.revision if saved else Revision("none", None, "", dirty=False))
        if sides.is_alone
        else baseline.revision,
        candidate=candidate.revision,
        basis=basis,
        contrast=contrast,
        filter=config.filter,
        env=env,
        baseline_env={k: "***" if v is None else v for k, v in record.env.items()}
        if record
        else None,
        command=["abreast", *_subcommand(loaded, sides), *options],
    )


def _subcommand(loaded: LoadedConfig, sides: Sides) -> list[str]:
    """With the commits, as far as commits can name the sides."""
    config = loaded.config
    baseline, candidate = (sides.by_name[side].revision for side in (BASELINE, CANDIDATE))
    last = [candidate.commit] if candidate.commit and not candidate.dirty else []
    if config.alone:
        return ["measure", *last]
    if sides.saved:
        return ["compare", SAVED + sides.saved.name, *last]
    return [
        "compare",
        *([baseline.commit, *last] if baseline.commit and not baseline.dirty else []),
    ]
