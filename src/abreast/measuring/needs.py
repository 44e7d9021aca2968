"""Which part of this machine a result needs to itself."""

from contextlib import suppress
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
    if not subject.gpu or subject.settings.exclusive:
        return [everything]
    with suppress(InputError):  # The survey will meet it too, and record it.
        environments = [
            command.resolve(one, build.folders, one.platform.scope(), Path("/output")).env
            for side, build in task.builds.items()
            if (one := subject.on(side))
        ]
        found = machine.for_gpus(subject.gpu.api, subject.gpu.count, environments)
        # A launcher binds its ranks to cores of its own choosing.
        return (
            [replace(one, cores=everything.cores) for one in found]
            if subject.settings.mpi
            else found
        )
    return [everything]
