"""Joins Abreast to one run of Snakemake: plans once, and answers the rules' questions."""

import atexit
import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from snakemake.settings.enums import RerunTrigger

from abreast import collect_seldom
from abreast.builds.cleaning import using
from abreast.config.loading import LoadedConfig, load
from abreast.engine import batch, slurm_executor, sweeping
from abreast.engine.conclusion import conclude
from abreast.engine.host import Host
from abreast.engine.progress import ProgressDisplay
from abreast.engine.targets import RULES, Targets
from abreast.engine.wiring import Wiring
from abreast.errors import ExitStatus, InputError, full_disk
from abreast.files import locked
from abreast.machines import processes
from abreast.planning import staleness
from abreast.planning.plan import PLAN_VARIABLE, Mode, Plan
from abreast.planning.planner import make_plan, start_generations
from abreast.scheduling.board import SupersededError
from abreast.scheduling.requests import Site

_JOBS_WEIGHED = 100


class _PlanNeeded(BaseException):
    """A project's own rule depends on Abreast's. Snakemake would wrap an Exception."""


class Session:
    current: ClassVar["Session | None"] = None
    """For the abreast command, which runs Snakemake in its own process."""
    progress_in_place: ClassVar[bool] = False
    diversion: ClassVar["Callable[[Session], ExitStatus] | None"] = None
    """What that command does in place of running the jobs."""

    plan: Plan
    stopped_by: int | None = None

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self._host = Host(workflow)
        self._has_dag = False
        self._submitted: Plan | None = None
        self._held = ExitStack()
        self._display = ExitStack()
        # Targets, forcing and the executor are unknown while the Snakefile is parsed. This is the
        # first moment that has them, and it still comes before the DAG, so --dry-run sees it all.
        self._prepare_dag: Callable[..., None] = workflow._prepare_dag
        self._build_dag: Callable[[], None] = workflow._build_dag
        workflow._prepare_dag = self._plan_and_prepare_dag
        workflow._build_dag = self._build_dag_with_plan

    @classmethod
    def of(cls, workflow: Any) -> "Session":
        """For the Snakefile, which a module parses once for each `use rule`."""
        if not (cls.current and cls.current._workflow is workflow):
            cls.current = cls(workflow)
        cls.current._host.note_rules(RULES)
        return cls.current

    @cached_property
    def wiring(self) -> Wiring:
        if not hasattr(self, "plan"):
            if not self._has_dag:
                raise _PlanNeeded
            with _explaining():
                report = self._host.name_of("report")
                raise InputError(f"A checkpoint led to Abreast's rules. Add the target '{report}'.")
        return Wiring(self.plan, self.site, int(self._workflow.resource_settings.cores or 1))

    @property
    def typed_settings(self) -> list[str]:
        return self._host.config()[1]

    @cached_property
    def loaded(self) -> LoadedConfig:
        files, typed = self._host.config()
        files = [Path(os.path.relpath(path)) for path in files]
        return load(files, [*typed, *self._targets.take_routine()])

    @cached_property
    def _targets(self) -> Targets:
        return Targets(self._workflow, self._host)

    @cached_property
    def site(self) -> Site | None:
        """None where all runs on this machine."""
        workflow = self._workflow
        # A dry run hides the executor; that it forces threads on is all that shows of a cluster's.
        if workflow.local_exec and not (
            workflow.dryrun and workflow.execution_settings.use_threads
        ):
            return None
        return slurm_executor.site_of(workflow, (self._submitted or self.loaded.config).slurm)

    def make_plan(self, *, is_dry_run: bool) -> tuple[Plan, Mode]:
        """Without its work."""
        config, forced = self.loaded.config, self._targets.take_forced()
        fresh, rebuild = forced.measuring or config.fresh, forced.building or config.rebuild
        mode = Mode(self.site, fresh, rebuild, is_dry_run)
        return make_plan(self.loaded, mode), mode

    def _start(self) -> None:
        """Jobs are about to run."""
        if self.plan.work.stages or self.plan.work.packs:
            path = self.plan.save()
            atexit.register(path.unlink, missing_ok=True)
            os.environ[PLAN_VARIABLE] = str(path)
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
            return conclude(self.plan)
        except InputError as error:
            print(error, file=sys.stderr)
            return ExitStatus.BAD_INPUT

    def _finish(self) -> None:
        """All jobs have ended well, whether or not a report was among them."""
        self.stop_progress()
        with suppress(SupersededError):  # A dry run opens no board.
            self.plan.board.post(finished=True)

    def _stop(self, signal_number: int) -> None:
        """Left to itself, Snakemake would wait for its jobs or, on a hang-up, abandon them."""
        self.stopped_by = signal_number
        signal.signal(signal_number, signal.SIG_DFL)  # Asked twice, do not wait for anything.
        if not self.plan.on_cluster:
            processes.stop_children()
        raise KeyboardInterrupt

    def _plan_and_prepare_dag(self, **arguments: Any) -> None:
        self._dag_arguments = arguments
        # Snakemake names jobs when it starts itself again, to run one of a project's own.
        if self._targets.own and not self._workflow.dag_settings.target_jobs:
            self._take_over()
        else:
            self._prepare_dag(**arguments)

    def _build_dag_with_plan(self) -> None:
        """A project's own targets run as if Abreast were not there, unless they lead to it."""
        try:
            self._build_dag()
        except _PlanNeeded:
            self._take_over()
            self._build_dag()
        self._has_dag = True
        if hasattr(self, "plan") and self.plan.on_cluster:
            with _explaining():
                self._host.refuse_others_on_cluster()

    def _take_over(self) -> None:
        workflow = self._workflow
        collect_seldom()
        with _explaining():
            self._host.prepare()
            if Session.diversion:
                raise SystemExit(Session.diversion(self))
            if self._targets.is_nightly:
                if workflow.executor_plugin is None or workflow.dryrun:
                    raise InputError("nightly has no dry run. Try 'abreast plan' for one commit.")
                raise SystemExit(sweeping.nightly(sweeping.typed_profiles(), self))
            stale = self._plan_work()
        if not workflow.local_exec:
            slurm_executor.install(workflow, self.wiring)
        self._adjust_snakemake()
        # Snakemake's locks survive a kill and are all removed by the first run to end.
        own = {"nolock": True, "ignore_incomplete": not self._targets.others}
        self._prepare_dag(**self._dag_arguments | own)
        workflow.dag.forcefiles.update(map(str, stale))

    def _plan_work(self) -> list[Path]:
        workflow = self._workflow
        is_dry_run = workflow.executor_plugin is None or workflow.dryrun
        self._submitted = batch.resume()
        plan, mode = (
            (self._submitted, Mode()) if self._submitted else self.make_plan(is_dry_run=is_dry_run)
        )
        wanted = self._targets.take_wanted(plan)
        if not is_dry_run:
            self._claim(plan)
            start_generations(plan, wanted.results, mode)
        stale = staleness.examine(plan, wanted.results, self.site, wants_builds=wanted.builds)
        self.plan = replace(plan, work=stale.work)
        if not is_dry_run:
            plan.board.open()
            plan.board.post(
                started=time.time(),
                process=f"process {os.getpid()} on {socket.gethostname()}",
                builds=stale.work.last_stages,
                results=list(stale.work.estimates),
                stored=len(wanted.results) - len(stale.work.estimates),
            )
        return stale.outputs

    def _claim(self, plan: Plan) -> None:
        def say_waiting() -> None:
            print(f"Waiting for another run of {plan.view.root} to end.", file=sys.stderr)

        with plan.view.explaining():
            self._held.enter_context(locked(plan.view.lock, on_wait=say_waiting))
            plan.view.make_latest()
            self._held.enter_context(using(plan.store, (one.root for one in plan.builds.values())))

    def _adjust_snakemake(self) -> None:
        workflow, is_alone = self._workflow, not self._targets.others
        # Planning knows what is stale, so Snakemake need only guess for a project's own rules.
        if is_alone:
            workflow.dag_settings.rerun_triggers = frozenset([RerunTrigger.MTIME])
        else:
            workflow.dag_settings.force_incomplete = True
        if execution := workflow.execution_settings:
            self._host.add_hooks(self._start, self._finish, self.stop_progress)
            execution.use_threads = True  # A `run:` rule would otherwise start Snakemake again.
            execution.keep_going = True
            execution.keep_metadata &= not is_alone
            scheduling = workflow.scheduling_settings
            scheduling.max_jobs_per_timespan = None
            # It would weigh every ready job each time that one ends.
            scheduling.subsample = scheduling.subsample or _JOBS_WEIGHED


@contextmanager
def _explaining() -> Iterator[None]:
    """Snakemake would add a traceback."""
    try:
        yield
    except InputError as error:
        print(error, file=sys.stderr)
        raise SystemExit(ExitStatus.BAD_INPUT) from None
    except KeyboardInterrupt:
        raise SystemExit(128 + signal.SIGINT) from None
    except OSError as error:
        if not (message := full_disk(error)):
            raise
        print(message, file=sys.stderr)
        raise SystemExit(ExitStatus.FAILED) from None
