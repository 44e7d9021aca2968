"""What keeps a result from being measured soundly, before anything is launched."""

import os
from collections.abc import Mapping

from abreast.builds import stages, toolchain
from abreast.machines import gpus
from abreast.measuring.journal import SideSurvey
from abreast.measuring.task import MeasureTask
from abreast.settings.platforms import Gpu
from abreast.verdicts.table import SIDES


def of_builds(task: MeasureTask) -> dict[str, SideSurvey]:
    failures = {side: stages.failure(build) for side, build in task.builds.items()}
    if any(failures.values()):
        return {side: SideSurvey(failure=f.reason, log=f.log) for side, f in failures.items() if f}
    roots = ([build.root, *build.needs.values()] for build in task.builds.values())
    for pair in zip(*roots, strict=False) if len(task.subject.platform_names) == 1 else []:
        if reason := toolchain.mismatch(*map(toolchain.read, pair)):
            return dict.fromkeys(SIDES, SideSurvey(failure=reason))
    return {}


def of_gpu(task: MeasureTask, environments: Mapping[str, Mapping[str, str]]) -> str | None:
    for side, env in environments.items():
        subject = task.subject.on(side)
        if not (own := subject.gpu):
            continue
        if reason := _of_grant(own, env):
            return reason
        # A driver would quietly compile the code anew for another architecture.
        built = subject.platform.detected
        if built and (others := sorted({*gpus.architectures(own.api, env)} - {*built})):
            return (
                f"it was built for {', '.join(built)}, but this machine's GPU is {others[0]}. "
                "Set 'slurm.gpu_model' or 'gpu.arch', or ask anew with --rebuild"
            )
    return None


def _of_grant(gpu: Gpu, env: Mapping[str, str]) -> str | None:
    variable, seen = gpus.DEVICE_LISTS[gpu.api], gpus.visible(gpu.api, env).names
    is_slurms = "SLURM_JOB_ID" in os.environ and variable in os.environ
    granted = gpus.visible(gpu.api, {**env, variable: os.environ[variable]}) if is_slurms else None
    if granted and not {*seen} <= {*granted.names}:
        return (
            f"Slurm granted GPU {os.environ[variable]}, but {variable} is set to "
            f"{env.get(variable)}. Remove that setting"
        )
    # Without any, a variant may mean to run on the CPU, or no driver may tell of them.
    count = len(granted.names if granted else seen)
    if count < gpu.count and (count or granted):
        return f"the job sees {count} of the {gpu.count} GPUs it needs. Check {variable}"
    return None
