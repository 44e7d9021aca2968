"""What each job asks of Slurm. Builds go to a CPU partition, and GPUs only measure."""

import math
import os
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from abreast.builds.task import BuildTask
from abreast.config.benchmarks import Benchmark
from abreast.errors import InputError, did_you_mean
from abreast.machines.platform import ResolvedPlatform
from abreast.measuring.task import Subject
from abreast.reports.formatting import count
from abreast.scheduling import slurm
from abreast.settings.platforms import Gpu, SiteSettings

Resources = dict[str, str | int | None]
"""Under the names that Snakemake's Slurm executor gives them."""
_QUEUE_WAIT = 24 * 3600
_FIRST_BUILD_MINUTES = 120
_SPARE_BUILD_MINUTES = 15
_BUILD_CPUS = 4
_MB_PER_CPU = 2000
_SNAKEMAKES_OWN_MB = 1000
"""What it gives a job with small inputs when no profile names any memory."""


@dataclass(frozen=True)
class Request:
    """All but the time. Results whose requests are equal can share a job."""

    partition: str | None
    cpus: int
    """For each task."""
    constraint: str | None
    extra: tuple[str, ...]
    most_minutes: int
    queue_wait: float
    most_jobs: int | None
    gpus: int = 0
    """On each node."""
    gpu_model: str | None = None
    tasks: int = 1
    nodes: int = 1
    is_exclusive: bool = False

    def resources(self, minutes: int) -> Resources:
        shape = [f"--nodes={self.nodes}", f"--ntasks={self.tasks}"]
        if self.gpus and self.nodes > 1:
            shape += [f"--gpus-per-node={':'.join(filter(None, [self.gpu_model, str(self.gpus)]))}"]
        return {
            "slurm_partition": self.partition,
            "runtime": min(minutes, self.most_minutes),
            "gpu": self.gpus * self.nodes or None,
            "gpu_model": self.gpu_model,
            "constraint": self.constraint,
            "slurm_extra": shlex.join([*shape, *["--exclusive"] * self.is_exclusive, *self.extra]),
        }

    @property
    def place(self) -> str:
        default = (node.partition for node in slurm.nodes(None))
        return self.partition or next(default, "the default partition")

    @property
    def summary(self) -> str:
        parts = [
            self.gpus and count(self.gpus * self.nodes, f"{self.gpu_model or ''} GPU".lstrip()),
            count(self.cpus * self.tasks, "CPU"),
            count(self.nodes, "whole node" if self.is_exclusive else "node")
            * (self.is_exclusive or self.nodes > 1),
        ]
        return ", ".join(str(part) for part in parts if part)

    @property
    def slots(self) -> int:
        """How many such jobs the partition could run at once."""
        cpus = self.cpus * math.ceil(self.tasks / self.nodes)

        def on(node: slurm.NodeKind) -> int:
            # Without a GPU to wait for, neighbours on a node would only disturb each other.
            fitting = node.gpus(self.gpu_model) // self.gpus if self.gpus else 1
            return min(fitting, node.cpus // cpus, 1 if self.is_exclusive else fitting)

        return sum(on(node) * node.count for node in slurm.nodes(self.partition)) // self.nodes


@dataclass(frozen=True)
class Site:
    """A cluster, as the profile and the config's top level describe it."""

    defaults: Mapping[str, str]
    """The profile's `default-resources`."""
    settings: SiteSettings
    stock_options: Callable[[Resources, int], list[str]]
    """Those that Snakemake's Slurm executor gives sbatch for these resources and CPUs."""
    own_cpus: int = 0
    """Those that this process holds, if it is a job itself."""

    @property
    def partition(self) -> str | None:
        named = self.settings.partition or self.defaults.get("slurm_partition")
        return named or os.environ.get("SBATCH_PARTITION")

    def options(self, request: Request, minutes: int) -> list[str]:
        own = {name: value for name, value in request.resources(minutes).items() if value}
        return self.translate({**self.defaults, **own}, request.cpus)

    def translate(self, resources: Resources, cpus: int) -> list[str]:
        """From resources and CPUs to options of sbatch."""
        # The executor refuses a model like v100-32, and takes any model as a wish for a GPU.
        options = self.stock_options({**_with_one_memory(resources), "gpu_model": None}, cpus)
        if (gpus := resources.get("gpu")) and (model := resources.get("gpu_model")):
            options[options.index(f"--gpus={gpus}")] = f"--gpus={model}:{gpus}"
        return options

    def for_bookkeeping(self) -> Request:
        return self._request(self.partition, 1, SiteSettings())

    def measuring_wishes(self, platform: ResolvedPlatform) -> dict[str, object]:
        """What the config says that bears on which machine measures."""
        keys = {"constraint", "extra", *([] if platform.settings.gpu else ["partition"])}
        shared = self.settings.model_dump(include=keys, exclude_none=True)
        own = platform.settings.slurm.measuring_wishes
        extra = " ".join(wishes["extra"] for wishes in (shared, own) if "extra" in wishes)
        return shared | own | ({"extra": extra} if extra else {})

    def for_building(self, platform: ResolvedPlatform) -> Request:
        own = platform.settings.slurm
        partition = own.build_partition or self.partition
        nodes = slurm.nodes(partition)
        room = max((node.cpus for node in nodes), default=_BUILD_CPUS)
        # On a partition's only node, a build would wait for ever for the job that waits for it.
        room -= self.own_cpus if sum(node.count for node in nodes) == 1 else 0
        shared = SiteSettings(account=own.account, queue_wait=own.queue_wait)
        return self._request(partition, max(1, min(_BUILD_CPUS, room)), shared)

    def for_measuring(self, subject: Subject) -> Request:
        return self.for_platform(subject.platform, subject.gpu, subject.settings)

    def for_platform(
        self, platform: ResolvedPlatform, gpu: Gpu | None, benchmark: Benchmark | None = None
    ) -> Request:
        own, mpi = platform.settings.slurm, benchmark and benchmark.mpi
        partition = own.partition or (
            _offering(gpu.count, own.gpu_model) if gpu else self.partition
        )
        return replace(
            self._request(partition, own.cpus, own),
            gpus=gpu.count if gpu else 0,
            gpu_model=(own.gpu_model or self.defaults.get("gpu_model")) if gpu else None,
            tasks=mpi.ranks if mpi else 1,
            nodes=mpi.nodes if mpi else 1,
            is_exclusive=bool(benchmark and benchmark.exclusive),
        )

    def _request(self, partition: str | None, cpus: int, own: SiteSettings) -> Request:
        extra = shlex.split(self.defaults.get("slurm_extra", ""))
        for layer in (self.settings, own):  # Of two like options, sbatch takes the later.
            named = layer.model_dump(include={"account", "qos", "reservation"}, exclude_none=True)
            extra += [f"--{name}={value}" for name, value in named.items()]
            extra += shlex.split(layer.extra or "")
        # A job that asks for more than its partition allows would wait for ever.
        limit = max((node.minutes for node in slurm.nodes(partition)), default=slurm.UNLIMITED)
        if seconds := own.time_limit or self.settings.time_limit:
            limit = min(limit, max(1, int(seconds / 60)))
        return Request(
            partition,
            cpus,
            own.constraint or self.settings.constraint or self.defaults.get("constraint"),
            tuple(extra),
            limit,
            own.queue_wait or self.settings.queue_wait or _QUEUE_WAIT,
            own.jobs or self.settings.jobs,
        )


def build_minutes(task: BuildTask) -> int:
    seconds = task.longest_seconds
    return math.ceil(2 * seconds / 60) + _SPARE_BUILD_MINUTES if seconds else _FIRST_BUILD_MINUTES


def check(request: Request) -> None:
    """Refuses, before any job is queued, what the cluster does not have."""
    known = sorted({node.partition for node in slurm.all_nodes("--all")})
    for name in filter(None, (request.partition or "").split(",")):
        if name not in known:
            raise InputError(f"Slurm has no partition '{name}'. {did_you_mean(name, known)}", name)
    nodes = slurm.nodes(request.partition)
    cpus = request.cpus * math.ceil(request.tasks / request.nodes)
    if nodes and cpus > (most := max(node.cpus for node in nodes)):
        each = f", which each of {request.tasks} ranks gets" if request.tasks > 1 else ""
        raise InputError(
            f"the nodes of {request.place} have at most {most} CPUs. Lower 'slurm.cpus'{each}.",
            str(request.cpus),
        )


def _with_one_memory(resources: Resources) -> Resources:
    """Sbatch refuses two kinds of request for memory, so only the most specific one stays."""
    extra, total = shlex.split(str(resources.get("slurm_extra") or "")), resources.get("mem_mb")
    without: Resources = {**resources, "mem_mb": None, "mem_mb_per_cpu": None}
    if any(word.partition("=")[0] in ("--mem", "--mem-per-cpu", "--mem-per-gpu") for word in extra):
        return without
    if (
        "--exclusive" in extra
    ):  # It gets every CPU, and their shares could exceed the node's memory.
        return {**without, "slurm_extra": shlex.join([*extra, "--mem=0"])}
    if total is not None and total != _SNAKEMAKES_OWN_MB:
        return {**without, "mem_mb": total}
    return {**without, "mem_mb_per_cpu": resources.get("mem_mb_per_cpu", _MB_PER_CPU)}


def _offering(gpus: int, model: str | None) -> str:
    for node in slurm.all_nodes():
        if node.gpus(model) >= gpus:
            return node.partition
    what = f"the GPU model {model}" if model else "GPUs"
    raise InputError(
        f"no Slurm partition offers {what}{f', {gpus} on a node' if gpus > 1 else ''}. "
        "See 'sinfo -o \"%P %G\"', and correct the platform's 'slurm' settings.",
        model or "",
    )
