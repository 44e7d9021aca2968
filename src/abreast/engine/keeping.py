"""Saves and records a finished comparison's candidate."""

from collections.abc import Iterator

from abreast.exports.sheet import Sheet
from abreast.history import recording
from abreast.machines import environment
from abreast.planning.plan import Keeping
from abreast.verdicts.table import CANDIDATE


def keep(wishes: Keeping, sheet: Sheet) -> Iterator[str]:
    """Yields what became of it."""
    side, archive = wishes.side, wishes.archive
    if name := wishes.save:
        # Half a baseline would hide the whole one that is saved under its name.
        if not recording.is_whole(sheet):
            yield f"Not saved as {name}, since the candidate was not measured whole."
        else:
            recording.keep_files(side)
            archive.add(recording.baseline_of(sheet, side, name, environment.overrides()))
            yield f"Saved as {name}."
    if wishes.scope and (side.revision.dirty or not side.revision.commit):
        yield "Not recorded, since the candidate has uncommitted changes."
    elif wishes.scope and sheet.side(CANDIDATE):
        archive.add(recording.run_of(sheet, side, wishes.scope))
        yield f"Recorded in {archive.folder}."
    archive.push()
