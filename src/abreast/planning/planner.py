"""From a checked config to a plan."""

import os
import uuid
from collections.abc import Iterable

from abreast.config.loading import LoadedConfig
from abreast.errors import InputError
from abreast.exports import files
from abreast.history.project import scope_of
from abreast.machines import environment, turns
from abreast.measuring.task import Subject
from abreast.planning import baselines, contrasts, matrix
from abreast.planning.architectures import with_architectures
from abreast.planning.builds import BuildMaker
from abreast.planning.cargo import with_benches
from abreast.planning.heading import heading_of
from abreast.planning.plan import Keeping, Mode, Plan
from abreast.planning.sides import Sides, resolve_sides
from abreast.planning.tasks import TaskMaker
from abreast.results.layout import result_path
from abreast.scheduling import requests
from abreast.scheduling.requests import Site
from abreast.settings.placeholders import Scope
from abreast.store import Store
from abreast.verdicts.table import BASELINE, CANDIDATE


def make_plan(loaded: LoadedConfig, mode: Mode) -> Plan:
    config = loaded.config
    environment.carry_to_jobs(config.env)
    _check_output_files(loaded)
    store = open_store(loaded)
    sides = resolve_sides(loaded, store)
    saved_env, keeping = _saved_env(loaded, sides), _keeping(loaded, sides, mode)
    environment.carry_to_jobs(config.env, saved_env)
    if sides.is_alone and config.is_contrast:
        raise loaded.document.error(
            (BASELINE,), "variants and platforms need a baseline to launch."
        )
    loaded = with_benches(loaded, sides.by_name)
    everything = contrasts.contrasted(loaded, matrix.all_subjects(loaded))
    subjects = matrix.selected(loaded, everything)
    if mode.site:
        _check_cluster(loaded, subjects, mode.site)
    else:
        turns.own_folder()
    subjects = with_architectures(loaded, subjects, store, mode)
    builder = BuildMaker(loaded, store, sides.by_name, mode, subjects)
    maker = TaskMaker(loaded, builder, len(everything))
    results = {
        result_path(s.platform.name, s.benchmark, s.variant): maker.against(
            sides, s, has_own_env=saved_env is not None
        )
        for s in subjects
    }
    return Plan(
        heading=heading_of(loaded, sides, on_cluster=bool(mode.site)),
        store=store,
        on_cluster=bool(mode.site),
        builds=builder.builds,
        results=results,
        slurm=config.slurm,
        gpu_budget=config.gpu_budget,
        wanted_files=config.wanted_files,
        fail_on_regression=config.fail_on_regression,
        keeping=keeping,
        saved_file=sides.saved.file if sides.saved else None,
        run=uuid.uuid4().hex[:12],
    )


def open_store(loaded: LoadedConfig) -> Store:
    with loaded.document.blaming("store"):
        configured = loaded.config.store
        return Store.open(configured and Scope({}, os.environ).text(configured))


def start_generations(plan: Plan, results: Iterable[str], mode: Mode) -> None:
    """Makes later runs continue what this one starts afresh. A dry run leaves this out."""
    tasks = [plan.results[result] for result in results]
    entries = (
        {one.series for task in tasks for one in (task, task.fallback or task)}
        if mode.fresh
        else set()
    )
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


def _keeping(loaded: LoadedConfig, sides: Sides, mode: Mode) -> Keeping | None:
    config = loaded.config
    if not (config.save or config.record):
        return None
    with loaded.document.blaming("save" if config.save else "record"):
        if config.is_contrast:
            raise InputError(
                "only a comparison of revisions is kept. Remove the variants or platforms."
            )
        if config.save:
            baselines.check_name(config.save)
    scope = scope_of(config, on_cluster=bool(mode.site)) if config.record else None
    return Keeping(sides.project.archive, sides.by_name[CANDIDATE], config.save, scope)


def _saved_env(loaded: LoadedConfig, sides: Sides) -> dict[str, str] | None:
    """The baseline's own --env, where it is launched with another than this run's."""
    if sides.is_alone or not (sides.saved and sides.saved.record):
        return None
    at_hand, env = os.environ | loaded.config.env, {}
    for name, value in sides.saved.record.env.items():
        if value is None and name not in at_hand:
            message = f"it was saved with {name}, whose value is secret and so not kept. Set it."
            raise loaded.document.error((BASELINE,), message)
        env[name] = at_hand[name] if value is None else value
    return None if env == loaded.config.env else env


def _check_output_files(loaded: LoadedConfig) -> None:
    for wanted, name in loaded.config.wanted_files.items():
        try:
            files.check(wanted, name, loaded.files)
        except InputError as error:
            key = ("export", wanted) if wanted in loaded.config.export else (wanted,)
            raise loaded.document.error(key, str(error)) from None
