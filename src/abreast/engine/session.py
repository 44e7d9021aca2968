"""Joins Abreast to one run of Snakemake: plans once, and answers the rules' questions."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from snakemake.settings.enums import RerunTrigger

from abreast.builds.cleaning import using
from abreast.config.loading import LoadedConfig, load
from abreast.engine import slurm_executor, targets
from abreast.engine.conclusion import conclude
from abreast.engine.progress import ProgressDisplay
from abreast.engine.wiring import Wiring, default_resource
from abreast.errors import ExitStatus, InputError
from abreast.files import locked
from abreast.machines import processes
from abreast.planning import staleness
from abreast.planning.plan import PLAN_VARIABLE, Mode, Plan
from abreast.planning.planner import make_plan, start_generations
from abreast.scheduling import slurm


class Session:
    current: ClassVar["Session | None"] = None
    """For `abreast compare`, which runs Snakemake in its own process."""
    progress_in_place: ClassVar[bool] = False

    plan: Plan
    loaded: LoadedConfig
    stopped_by: int | None = None

    def __init__(self, workflow: Any) -> None:
        Session.current = self
        self._workflow = workflow
        self._held = ExitStack()
        self._display = ExitStack()
        # Targets, forcing and the executor are unknown while the Snakefile is parsed. This is the
        # first moment that has them, and it still comes before the DAG, so --dry-run sees it all.
        self._prepare_dag: Callable[..., None] = workflow._prepare_dag
        workflow._prepare_dag = self._plan_and_prepare_dag

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring(self.plan, self._workflow)

    def start(self) -> None:
        """Jobs are about to run."""
        if self.plan.work.stages or self.plan.work.packs:
            os.environ[PLAN_VARIABLE] = str(self.plan.save())
            if any(self.plan.builds[name].lacks_ccache for name in self.plan.work.stages):
                print("Install ccache to compile only what a change touches.", file=sys.stderr)
            display = ProgressDisplay(self.plan, in_place=self.progress_in_place)
            display.start()
            self._display.callback(display.stop)
            processes.on_stop_signal(self._stop)

    def stop_progress(self) -> None:
        self._display.close()

    def conclude(self) -> ExitStatus:
        self.stop_progress()
        try:
            return conclude(self.plan, self.loaded.config)
        except InputError as error:
            print(error, file=sys.stderr)
            return ExitStatus.BAD_INPUT

    def _stop(self, signal_number: int) -> None:
        """Left to itself, Snakemake would wait for its jobs or, on a hang-up, abandon them."""
        self.stopped_by = signal_number
        signal.signal(signal_number, signal.SIG_DFL)  # Asked twice, do not wait for anything.
        if not self.plan.on_cluster:
            processes.stop_children()
        raise KeyboardInterrupt

    def _plan_and_prepare_dag(self, **arguments: Any) -> None:
        workflow = self._workflow
        stale: list[Path] = []
        try:
            if workflow.is_main_process:
                stale = self._make_plan()
            else:
                self.plan = Plan.load(Path(os.environ[PLAN_VARIABLE]))
        except InputError as error:
            print(error, file=sys.stderr)
            raise SystemExit(ExitStatus.BAD_INPUT) from None
        if self.plan.on_cluster:
            slurm_executor.correct()
        self._adjust_snakemake()
        # Snakemake's locks survive a kill and are all removed by the first run to end.
        self._prepare_dag(**arguments | {"nolock": True, "ignore_incomplete": True})
        workflow.dag.forcefiles.update(map(str, stale))

    def _make_plan(self) -> list[Path]:
        workflow = self._workflow
        # `config_args` still has the spelling that Snakemake's `config` has lost.
        settings = workflow.config_settings
        files = [Path(os.path.relpath(path)) for path in settings.configfiles]
        routine = targets.take_routine(workflow.dag_settings)
        self.loaded = load(files, [*(settings.config_args or []), *routine])
        forced = targets.take_forced(workflow.dag_settings)
        config = self.loaded.config
        fresh, rebuild = forced.measuring or config.fresh, forced.building or config.rebuild
        is_dry_run = workflow.executor_plugin is None or workflow.dryrun
        # A dry run hides the executor; that it forces threads on is all that shows of a cluster's.
        on_cluster = not workflow.local_exec or (
            workflow.dryrun and workflow.execution_settings.use_threads
        )
        account = default_resource(workflow, "slurm_account") if on_cluster else None
        mode = Mode(on_cluster, fresh, rebuild, is_dry_run, account)
        plan = make_plan(self.loaded, mode)
        wanted = targets.take_wanted(workflow.dag_settings, plan)
        if plan.on_cluster:
            self._check_cluster(plan)
        if not is_dry_run:
            self._claim(plan)
            start_generations(plan, wanted.results, mode)
        stale = staleness.examine(plan, wanted.results, wants_builds=wanted.builds)
        self.plan = replace(plan, work=stale.work)
        return stale.outputs

    def _check_cluster(self, plan: Plan) -> None:
        subjects = (part for task in plan.results.values() for part in task.subject.parts)
        platforms = {subject.platform.name: subject.platform for subject in subjects}
        for platform in platforms.values():
            with self.loaded.document.blaming("platforms", platform.key_in_config):
                slurm.check(platform, default_resource(self._workflow, "slurm_partition"))

    def _claim(self, plan: Plan) -> None:
        def say_waiting() -> None:
            print(f"Waiting for another run of {plan.view.root} to end.", file=sys.stderr)

        try:
            self._held.enter_context(locked(plan.view.lock, on_wait=say_waiting))
            plan.view.make_latest()
            self._held.enter_context(using(plan.store, (one.root for one in plan.builds.values())))
        except OSError as error:
            raise InputError(
                f"Cannot write {plan.view.root} and its link: {error}. "
                "Move what is in the way, or run from another folder."
            ) from None

    def _adjust_snakemake(self) -> None:
        workflow = self._workflow
        # Planning knows what is stale, so Snakemake need not guess from code and params.
        workflow.dag_settings.rerun_triggers = frozenset([RerunTrigger.MTIME])
        # Jobs must not read the config file again: it may change while they queue.
        workflow.config_settings.configfiles = []
        workflow.config_settings.config_args = []
        if execution := workflow.execution_settings:
            execution.use_threads = True  # A `run:` rule would otherwise start Snakemake again.
            execution.keep_going = True
            execution.keep_metadata = False
            workflow.scheduling_settings.max_jobs_per_timespan = None
