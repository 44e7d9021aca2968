"""What keeps a result from being measured soundly, before anything is launched."""

from collections.abc import Mapping

from abreast.builds import stages, toolchain
from abreast.machines import gpus
from abreast.machines.hardware import Machine
from abreast.measuring.journal import SideSurvey
from abreast.measuring.task import MeasureTask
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


def of_gpu(
    task: MeasureTask, machine: Machine, environments: Mapping[str, Mapping[str, str]]
) -> str | None:
    if not (gpu := task.subject.platform.settings.gpu):
        return None
    if machine.slurm_job and machine.visible_gpus is not None:
        granted = len([device for device in machine.visible_gpus.split(",") if device])
        if granted < gpu.count:
            return f"the job sees {granted} of the {gpu.count} GPUs it needs. Check its resources"
    # A driver would quietly compile the code anew for another architecture.
    for side, env in environments.items():
        platform = task.subject.on(side).platform
        own, built = platform.settings.gpu, platform.detected
        if own and built and (others := sorted({*gpus.architectures(own.api, env)} - {*built})):
            return (
                f"it was built for {', '.join(built)}, but this machine's GPU is {others[0]}. "
                "Set 'slurm.gpu_model' or 'gpu.arch', or ask anew with --rebuild"
            )
    return None
