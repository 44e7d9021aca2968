"""The inputs, threads and resources of each job, read off the plan."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from abreast.builds.stages import STAGES, Stage
from abreast.measuring.survey import launches_nothing
from abreast.planning.plan import Plan
from abreast.scheduling.requests import Request, Site, build_minutes

_MINUTES_TO_RECORD = 5


class Wiring:
    def __init__(self, plan: Plan, site: Site | None, cores: int) -> None:
        self.plan, self._site, self._cores = plan, site, cores

    @property
    def site(self) -> Site:
        assert self._site
        return self._site

    def whole(self, *names: str) -> list[str]:
        return [str(self.plan.view.root / name) for name in names]

    def each_result(self, *names: str) -> list[str]:
        return self.whole(*(f"{result}/{name}" for result in self.plan.results for name in names))

    def built_up_to(self, stage: Stage, builds: Iterable[str] | None = None) -> list[str]:
        """For each unfinished build, the receipt of its last missing stage up to this one."""
        work, receipts = self.plan.work.stages, []
        for name in work if builds is None else builds:
            if due := [s for s in work[name] if STAGES.index(s) <= STAGES.index(stage)]:
                receipts.append(str(self.plan.view.receipt(due[-1], name)))
        return receipts

    def before_stage(self, stage: Stage, build: str) -> list[str]:
        """Its own earlier stages, the builds that it needs, and one whose work it can reuse."""
        others = self._unfinished(self.plan.builds[build].needs.values())
        others += [self._elders[build]] if stage == "build" and build in self._elders else []
        earlier = STAGES[STAGES.index(stage) - 1]
        return [*self.built_up_to(earlier, [build]), *self.built_up_to("build", others)]

    def before_pack(self, pack: str) -> list[str]:
        tasks = [self.plan.results[result] for result in self.plan.work.order_for(pack)]
        if not (self.plan.on_cluster and tasks[0].subject.platform.settings.gpu):
            # It may share a machine with any build, and nothing may compile while it measures.
            return self.built_up_to("build")
        return self.built_up_to("build", self._unfinished(r for t in tasks for r in t.build_roots))

    def measured(self, result: str | None = None) -> list[str]:
        """The receipts of the packs that measure this result, or any."""
        packs = self.plan.work.packs if result is None else self._pool_of.get(result, [])
        return [str(self.plan.view.receipt("run", pack)) for pack in packs]

    def build_threads(self, build: str) -> int:
        if self.plan.on_cluster:
            return self.site.for_building(self.plan.builds[build].platform).cpus
        # Two builds at once fill the cores that one leaves idle while it links.
        plan = self.plan
        ready = [
            n for n, due in plan.work.stages.items() if "build" in due and n not in self._elders
        ]
        compiling = sum(self._depth(name) == self._depth(build) for name in ready)
        return max(1, self._cores // min(2, max(1, compiling)))

    def run_threads(self, pack: str) -> int:
        """On one machine all cores, so that no other job runs beside it."""
        request = self.plan.work.packs[pack].request
        return request.cpus if request else self._cores

    def request(self, wildcards: Any) -> Request:
        return self._request_and_minutes(wildcards)[0]

    def resource(self, name: str, wildcards: Any) -> str | int | None:
        if not self.plan.on_cluster:
            return None
        request, minutes = self._request_and_minutes(wildcards)
        return request.resources(minutes)[name]

    def _request_and_minutes(self, wildcards: Any) -> tuple[Request, int]:
        plan = self.plan
        if not (name := wildcards.get("pack")):
            build = plan.builds[wildcards.build]
            request = self.site.for_building(build.platform)
            # Configuring and building share a job, and so add up.
            return request, max(1, min(build_minutes(build), request.most_minutes) // 2)
        pack = plan.work.packs[name]
        assert pack.request
        tasks = [plan.task_of(result) for result in plan.work.order_for(name)]
        if pack.request.gpus and all(map(launches_nothing, tasks)):
            # The job will only record why, which is not worth queueing for a GPU.
            return self.site.for_building(tasks[0].subject.platform), _MINUTES_TO_RECORD
        return pack.request, pack.minutes

    def _unfinished(self, roots: Iterable[Path]) -> list[str]:
        wanted = {*roots}
        return [name for name in self.plan.work.stages if self.plan.builds[name].root in wanted]

    def _depth(self, build: str) -> int:
        return len(self.plan.builds[build].needs)

    @cached_property
    def _elders(self) -> dict[str, str]:
        """By build: one to wait for, whose work it can reuse. A cluster has nodes for both."""
        first: dict[str, str] = {}
        elders = {}
        for name, due in {} if self.plan.on_cluster else self.plan.work.stages.items():
            if "build" in due and self.plan.builds[name].shares_work:
                elders[name] = first.setdefault(self.plan.builds[name].family, name)
        return {name: elder for name, elder in elders.items() if name != elder}

    @cached_property
    def _pool_of(self) -> dict[str, list[str]]:
        """By result: the packs of which any may measure it."""
        packs = self.plan.work.packs
        pools = {p.pool: [n for n in packs if packs[n].pool == p.pool] for p in packs.values()}
        return {result: pools[pack.pool] for pack in packs.values() for result in pack.results}
