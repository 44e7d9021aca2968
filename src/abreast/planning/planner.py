"""From a checked config to a plan."""

import os
import uuid
from collections.abc import Iterable

from abreast.config.loading import DEFAULT_FILE, LoadedConfig
from abreast.config.placeholders import Scope
from abreast.errors import InputError
from abreast.exports import files
from abreast.machines import environment
from abreast.measuring.task import Subject
from abreast.planning import contrasts, matrix
from abreast.planning.architectures import with_architectures
from abreast.planning.builds import BuildMaker
from abreast.planning.cargo import with_benches
from abreast.planning.plan import Mode, Plan
from abreast.planning.sides import resolve_sides
from abreast.planning.tasks import TaskMaker
from abreast.results.comparison import Heading
from abreast.results.layout import comparison_id, result_path
from abreast.scheduling import requests
from abreast.scheduling.requests import Site
from abreast.sources.sides import Side
from abreast.store import Store
from abreast.verdicts.table import BASELINE, CANDIDATE


def make_plan(loaded: LoadedConfig, mode: Mode) -> Plan:
    config = loaded.config
    environment.carry_to_jobs(config.env)
    _check_output_files(loaded)
    store = open_store(loaded)
    sides = resolve_sides(loaded, store)
    loaded = with_benches(loaded, sides)
    everything = contrasts.contrasted(loaded, matrix.all_subjects(loaded))
    subjects = matrix.selected(loaded, everything)
    if mode.site:
        _check_cluster(loaded, subjects, mode.site)
    subjects = with_architectures(loaded, subjects, store, mode)
    builder = BuildMaker(loaded, store, sides, mode, subjects)
    maker = TaskMaker(loaded, builder, len(everything))
    results = {
        result_path(s.platform.name, s.benchmark, s.variant): maker.measure_task(s)
        for s in subjects
    }
    return Plan(
        heading=_heading(loaded, sides),
        store=store,
        on_cluster=bool(mode.site),
        builds=builder.builds,
        results=results,
        slurm=config.slurm,
        gpu_budget=config.gpu_budget,
        wanted_files=config.wanted_files,
        fail_on_regression=config.fail_on_regression,
        run=uuid.uuid4().hex[:12],
    )


def open_store(loaded: LoadedConfig) -> Store:
    with loaded.document.blaming("store"):
        configured = loaded.config.store
        return Store.open(configured and Scope({}, os.environ).text(configured))


def start_generations(plan: Plan, results: Iterable[str], mode: Mode) -> None:
    """Makes later runs continue what this one starts afresh. A dry run leaves this out."""
    tasks = [plan.results[result] for result in results]
    entries = {task.series for task in tasks} if mode.fresh else set()
    if mode.rebuild:
        entries.update(root for task in tasks for root in task.build_roots)
    for entry in entries:
        plan.store.make_latest(entry)


def _check_cluster(loaded: LoadedConfig, subjects: list[Subject], site: Site) -> None:
    with loaded.document.blaming("slurm"):
        requests.check(site.for_bookkeeping())
    for subject in {(one.platform.name, one.benchmark): one for one in subjects}.values():
        contrasts.check_one_job_suits(loaded, subject)
        with loaded.document.blaming("platforms", subject.platform.key_in_config):
            requests.check(site.for_measuring(subject))
            for part in subject.parts:
                requests.check(site.for_building(part.platform))


def _heading(loaded: LoadedConfig, sides: dict[str, Side]) -> Heading:
    config = loaded.config
    named = [os.path.relpath(path) for path in loaded.files]
    setups = {BASELINE: config.baseline, CANDIDATE: config.candidate}
    contrast = {
        side: setup.model_dump(include={"platform", "variant"}, exclude_none=True)
        for side, setup in setups.items()
        if config.is_contrast
    }
    choices: dict[str, object] = {
        "config": None if named == [str(DEFAULT_FILE)] else named,
        "platform": sorted(config.platform),
        "benchmark": sorted(config.benchmark),
        "filter": config.filter,
        "env": config.env,
        "contrast": contrast,
        "routine": config.routine,
        "features": config.model_dump(include={"asm", "cuda"}, exclude_none=True),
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
    for wanted, name in loaded.config.wanted_files.items():
        try:
            files.check(wanted, name, loaded.files)
        except InputError as error:
            key = ("export", wanted) if wanted in loaded.config.export else (wanted,)
            raise loaded.document.error(key, str(error)) from None
