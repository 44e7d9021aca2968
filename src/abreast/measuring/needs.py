"""Which part of this machine a result needs to itself."""

from dataclasses import replace
from pathlib import Path

from abreast.errors import InputError
from abreast.machines import shares as machine
from abreast.machines.shares import Share
from abreast.measuring import command
from abreast.measuring.task import MeasureTask


def shares(task: MeasureTask) -> list[Share]:
    """Any one of these will do."""
    subject, everything = task.subject, machine.everything()
    if not subject.gpu:
        return [everything]
    try:
        environments = [
            command.resolve(
                one, build.folders, one.platform.scope_for_launches(), Path("/output")
            ).env
            for side, build in task.builds.items()
            if (one := subject.on(side))
        ]
    except InputError:
        return [everything]  # The survey will meet it too, and record it.
    if subject.settings.exclusive:
        return [machine.with_all_gpus(subject.gpu.api, environments)]
    found = machine.for_gpus(subject.gpu.api, subject.gpu.count, environments)
    # A launcher binds its ranks to cores of its own choosing.
    return [replace(one, cores=everything.cores) if subject.settings.mpi else one for one in found]
