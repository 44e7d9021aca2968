"""The inputs, threads and resources of each job, read off the plan."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from abreast.builds.stages import STAGES, Stage
from abreast.planning.plan import Plan
from abreast.scheduling import slurm


class Wiring:
    def __init__(self, plan: Plan, workflow: Any) -> None:
        self._plan, self._workflow = plan, workflow

    def whole(self, *names: str) -> list[str]:
        return [str(self._plan.view.root / name) for name in names]

    def each_result(self, *names: str) -> list[str]:
        return self.whole(*(f"{result}/{name}" for result in self._plan.results for name in names))

    def built_up_to(self, stage: Stage, builds: Iterable[str] | None = None) -> list[str]:
        """For each unfinished build, the receipt of its last missing stage up to this one."""
        work, receipts = self._plan.work.stages, []
        for name in work if builds is None else builds:
            if due := [s for s in work[name] if STAGES.index(s) <= STAGES.index(stage)]:
                receipts.append(str(self._plan.view.receipt(due[-1], name)))
        return receipts

    def before_stage(self, stage: Stage, build: str) -> list[str]:
        """Its own earlier stages, the builds that it needs, and one whose work it can reuse."""
        others = self._unfinished(self._plan.builds[build].needs.values())
        others += [self._elders[build]] if stage == "build" and build in self._elders else []
        earlier = STAGES[STAGES.index(stage) - 1]
        return [*self.built_up_to(earlier, [build]), *self.built_up_to("build", others)]

    def before_pack(self, pack: str) -> list[str]:
        tasks = [self._plan.results[result] for result in self._plan.work.packs[pack]]
        if not (self._plan.on_cluster and tasks[0].subject.platform.settings.gpu):
            # It may share a machine with any build, and nothing may compile while it measures.
            return self.built_up_to("build")
        return self.built_up_to("build", self._unfinished(r for t in tasks for r in t.build_roots))

    def measured(self, result: str | None = None) -> list[str]:
        """The receipts of the packs that measure this result, or any."""
        packs = self._plan.work.packs if result is None else self._packs_by_result.get(result, [])
        return [str(self._plan.view.receipt("run", pack)) for pack in packs]

    def build_threads(self, build: str) -> int:
        if self._plan.on_cluster:
            cpu_partition = default_resource(self._workflow, "slurm_partition")
            return slurm.build_cpus(self._plan.builds[build], cpu_partition)
        # Two builds at once fill the cores that one leaves idle while it links.
        plan = self._plan
        ready = [
            n for n, due in plan.work.stages.items() if "build" in due and n not in self._elders
        ]
        compiling = sum(self._depth(name) == self._depth(build) for name in ready)
        return max(1, self._cores // min(2, max(1, compiling)))

    def run_threads(self, pack: str) -> int:
        """On one machine all cores, so that no other job runs beside it."""
        task = self._plan.results[self._plan.work.packs[pack][0]]
        return task.subject.platform.settings.slurm.cpus if self._plan.on_cluster else self._cores

    def resource(self, name: str, wildcards: Any) -> str | int | None:
        """A job's own wish, or else the profile's default."""
        plan = self._plan
        if not plan.on_cluster:
            return None
        cpu_partition = default_resource(self._workflow, "slurm_partition")
        if pack := wildcards.get("pack"):
            wishes = slurm.run_resources(
                [plan.results[r] for r in plan.work.packs[pack]], cpu_partition
            )
        else:
            wishes = slurm.build_resources(plan.builds[wildcards.build], cpu_partition)
        return wishes.get(name) or default_resource(self._workflow, name)

    def _unfinished(self, roots: Iterable[Path]) -> list[str]:
        wanted = {*roots}
        return [name for name in self._plan.work.stages if self._plan.builds[name].root in wanted]

    def _depth(self, build: str) -> int:
        return len(self._plan.builds[build].needs)

    @cached_property
    def _elders(self) -> dict[str, str]:
        """By build: one to wait for, whose work it can reuse. A cluster has nodes for both."""
        first: dict[str, str] = {}
        elders = {}
        for name, due in {} if self._plan.on_cluster else self._plan.work.stages.items():
            if "build" in due and self._plan.builds[name].shares_work:
                elders[name] = first.setdefault(self._plan.builds[name].family, name)
        return {name: elder for name, elder in elders.items() if name != elder}

    @property
    def _cores(self) -> int:
        return int(self._workflow.resource_settings.cores or 1)

    @cached_property
    def _packs_by_result(self) -> dict[str, list[str]]:
        return {
            result: [pack] for pack, results in self._plan.work.packs.items() for result in results
        }


def default_resource(workflow: Any, name: str) -> str | None:
    """From the profile's `default-resources`, which a rule's own resources would hide."""
    defaults = workflow.resource_settings._parsed_default_resources
    if name not in defaults:
        return None
    aids = {"input": [], "attempt": 1, "threads": 1, "rulename": "", "async_run": None}
    value = defaults[name].evaluate(None, **aids).value
    return None if value is None else str(value)
