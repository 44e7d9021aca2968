"""Takes the place of the pinned Slurm executor, whose settings and sbatch options it keeps.

The stock one starts Snakemake twice in each job, hangs after one failed poll, and can neither
continue a job nor limit its wait.
"""

import asyncio
import os
import shlex
from collections.abc import AsyncIterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor

from abreast.builds.stages import Stage
from abreast.engine.errands import Building, Measuring
from abreast.engine.wiring import Wiring
from abreast.files import write_text
from abreast.machines import sandbox
from abreast.reports.formatting import count
from abreast.scheduling import slurm
from abreast.scheduling.requests import Resources, Site
from abreast.scheduling.supervisor import Errand, Job, Supervisor
from abreast.settings.platforms import SiteSettings

_SECONDS_BETWEEN_STEPS = 0.2
_CLUSTER_RESOURCES = ("cluster", "clusters", "slurm_cluster")
_SITE_RESOURCES = (
    *("slurm_partition", "slurm_account", "slurm_extra", "qos", "constraint", "gpu_model"),
    *("mem_mb_per_cpu", *_CLUSTER_RESOURCES),
)


def site_of(workflow: Any, settings: SiteSettings) -> Site:
    own_cpus = int(os.environ.get("SLURM_CPUS_ON_NODE", 0))
    slurm.leave_allocation()
    # The profile's `default-resources`, which a rule's own resources would hide.
    parsed = workflow.resource_settings._parsed_default_resources
    aids = {"input": [], "attempt": 1, "threads": 1, "rulename": "", "async_run": None}
    values = {n: parsed[n].evaluate(None, **aids).value for n in _SITE_RESOURCES if n in parsed}
    defaults = {name: str(value) for name, value in values.items() if value is not None}
    if cluster := next(filter(None, map(defaults.get, _CLUSTER_RESOURCES)), None):
        os.environ["SLURM_CLUSTERS"] = cluster  # For all of Slurm's commands, not only sbatch.
    executor_settings = None if workflow.dryrun else getattr(workflow, "executor_settings", None)
    return Site(defaults, settings, partial(_sbatch_options, executor_settings), own_cpus)


def install(workflow: Any, wiring: Wiring) -> None:
    workflow.executor_plugin.executor = type("Executor", (_Executor,), {"wiring": wiring})


class _Resources(dict[str, Any]):
    __getattr__ = dict.get


def _sbatch_options(settings: Any, resources: Resources, cpus: int) -> list[str]:
    from snakemake_executor_plugin_slurm.submit_string import get_submit_command
    from snakemake_executor_plugin_slurm.utils import set_gres_string

    given = _Resources({name: value for name, value in resources.items() if value is not None})
    job = SimpleNamespace(resources=given, threads=cpus)
    excluded = getattr(settings, "exclude_failed_nodes", None)
    blanks = ("run_uuid", "slurm_logfile", "comment_str", "account", "partition", "workdir")
    command = get_submit_command(job, dict.fromkeys(blanks, ""), settings, excluded and [excluded])
    # Up to the comment, it only names the job and its log.
    own = shlex.split(set_gres_string(job) + command.partition("--comment ''")[2])
    named = {name: given.get(f"slurm_{name}") for name in ("account", "partition")}
    return ["--export=ALL", *(f"--{k}={value}" for k, value in named.items() if value), *own]


class _Executor(RemoteExecutor):  # type: ignore[misc]
    wiring: Wiring

    def __init__(self, workflow: Any, logger: Any) -> None:
        self._plan = self.wiring.plan
        self._supervisor = Supervisor(self._plan.board.say)
        self._pools: dict[str, Errand] = {}
        super().__init__(workflow, logger)

    def run_job(self, job: Any) -> None:
        self.report_job_submission(SubmittedJobInfo(job), register_job=False)

    async def check_active_jobs(self, active_jobs: list[Any]) -> AsyncIterator[Any]:
        if not active_jobs:
            return
        self._plan.board.read()
        for info in active_jobs:
            info.aux = info.aux or self._follow(info.job)
        self._supervisor.step()
        for info in active_jobs:
            if info.aux in self._supervisor.errands:
                yield info
                continue
            # What Slurm did to it is on the board, and will be in the report.
            for job in _in_order(info.job):
                write_text(Path(job.output[0]), "")
            self.report_job_success(info)

    async def sleep(self) -> None:
        await asyncio.sleep(_SECONDS_BETWEEN_STEPS)

    def cancel_jobs(self, active_jobs: list[Any]) -> None:
        self._supervisor.close()

    def cancel(self) -> None:
        """Without waiting for a question that Slurm may take long to answer."""
        self.wait = False
        self._supervisor.close()

    def shutdown(self) -> None:
        self._supervisor.close()
        super().shutdown()

    def _follow(self, whole: Any) -> Errand:
        """A build's last stage makes up for the earlier ones, so one command serves a group."""
        plan, job = self._plan, _in_order(whole)[-1]
        errand: Errand
        if name := job.wildcards.get("pack"):
            pool = plan.work.packs[name].pool
            results = plan.work.order_for(name)
            label = f"Measuring {count(len(results), 'result')}"
            errand = self._pools.setdefault(pool, Measuring(label, plan, results))
        else:
            name = job.wildcards.build
            stage: Stage = "build" if _compiles(job) else "configure"
            errand = Building(f"Building {plan.builds[name].label}", plan, name, stage)
        resources, cpus = dict(whole.resources.items()), whole.threads
        request = replace(
            self.wiring.request(job.wildcards), partition=resources.get("slurm_partition")
        )

        def options(minutes: int) -> list[str]:
            return self.wiring.site.translate({**resources, "runtime": minutes}, cpus)

        script, log = job.shellcmd, plan.board.logs / f"{name}.log"
        if sandbox.are_jobs_confined():
            # Slurm opens the log outside the sandbox, so no job may put a link in its place.
            script, log = sandbox.confined(script), Path(".snakemake", log.name).resolve()
        self._supervisor.add(errand, Job(name, request, resources["runtime"], options, script, log))
        return errand


def _in_order(job: Any) -> list[Any]:
    jobs = job.jobs if job.is_group() else [job]
    return sorted(jobs, key=_compiles)


def _compiles(job: Any) -> bool:
    """By its receipt, since a module may rename the rule."""
    return Path(job.output[0]).parent.name == "build"
