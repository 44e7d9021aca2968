"""From a checked config to a plan."""

import os
from collections.abc import Iterable
from pathlib import Path

from abreast.config.loading import DEFAULT_FILE, LoadedConfig
from abreast.config.placeholders import Scope
from abreast.machines import environment
from abreast.planning import contrasts, matrix
from abreast.planning.plan import Plan
from abreast.planning.sides import resolve_sides
from abreast.planning.tasks import Mode, TaskMaker
from abreast.results.comparison import Heading
from abreast.results.layout import comparison_id, result_path
from abreast.sources.sides import Side
from abreast.store import Store
from abreast.verdicts.table import BASELINE, CANDIDATE


def make_plan(loaded: LoadedConfig, mode: Mode) -> Plan:
    config = loaded.config
    environment.carry_to_jobs(config.env)
    everything = contrasts.contrasted(loaded, matrix.all_subjects(loaded))
    subjects = matrix.selected(loaded, everything)
    for subject in subjects if mode.on_cluster else []:
        contrasts.check_one_job_suits(loaded, subject)
    _check_output_files(loaded)
    with loaded.document.blaming("store"):
        store = Store.open(config.store and Scope({}, os.environ).text(config.store))
    sides = resolve_sides(loaded, store)
    maker = TaskMaker(loaded, store, sides, mode, len(everything))
    results = {
        result_path(s.platform.name, s.benchmark, s.variant): maker.measure_task(s)
        for s in subjects
    }
    return Plan(_heading(loaded, sides), store, mode.on_cluster, maker.builds, results)


def start_generations(plan: Plan, results: Iterable[str], mode: Mode) -> None:
    """Makes later runs continue what this one starts afresh. A dry run leaves this out."""
    tasks = [plan.results[result] for result in results]
    entries = {task.series for task in tasks} if mode.fresh else set()
    if mode.rebuild:
        entries.update(build.root for task in tasks for build in task.builds.values())
    for entry in entries:
        plan.store.make_latest(entry)


def _heading(loaded: LoadedConfig, sides: dict[str, Side]) -> Heading:
    config = loaded.config
    files = [os.path.relpath(path) for path in loaded.files]
    setups = {BASELINE: config.baseline, CANDIDATE: config.candidate}
    contrast = {
        side: setup.model_dump(include={"platform", "variant"}, exclude_none=True)
        for side, setup in setups.items()
        if config.is_contrast
    }
    choices: dict[str, object] = {
        "config": None if files == [str(DEFAULT_FILE)] else files,
        "platform": sorted(config.platform),
        "benchmark": sorted(config.benchmark),
        "filter": config.filter,
        "env": config.env,
        "contrast": contrast,
    }
    return Heading(
        id=comparison_id(sides[BASELINE].short_name, sides[CANDIDATE].short_name, choices),
        baseline=sides[BASELINE].revision,
        candidate=sides[CANDIDATE].revision,
        contrast=contrast,
        filter=config.filter,
        env={
            name: "***"
            if environment.may_be_secret(name, value)
            else environment.without_credentials(value)
            for name, value in config.env.items()
        },
    )


def _check_output_files(loaded: LoadedConfig) -> None:
    """Better refused now than after the measuring."""
    for key, name in {"json": loaded.config.json_file, "markdown": loaded.config.markdown}.items():
        if name is None:
            continue
        path = Path(name).expanduser().absolute()
        nearest = next(place for place in (path, *path.parents) if place.exists())
        is_usable = nearest.is_dir() != (nearest == path) and os.access(nearest, os.W_OK)
        if (
            name == "-"
            or not is_usable
            or path.resolve() in (file.resolve() for file in loaded.files)
        ):
            raise loaded.document.error((key,), f"cannot write to '{name}'. Name another file.")
