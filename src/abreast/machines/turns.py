"""Makes one user's comparisons take turns on a machine, first come, first served.

Whoever works or waits has a ticket: a file that it keeps locked, and so that dies with it.
"""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from abreast.errors import InputError
from abreast.files import is_locked, locked
from abreast.machines import processes

Kind = Literal["build", "measure", "alone"]
_SECONDS_BETWEEN_LOOKS = 0.1


@dataclass(frozen=True)
class Ticket:
    kind: Kind
    owner: str
    doing: str
    choices: Sequence[Sequence[str]] = ((),)
    """The sets of cores and GPUs of which it needs one."""
    is_served: bool = False

    def clashes_with(self, other: "Ticket") -> bool:
        if self.kind == other.kind == "measure":
            own = {part for choice in self.choices for part in choice}
            return any(own.intersection(choice) for choice in other.choices)
        return not self.kind == other.kind == "build"


@contextmanager
def turn(ticket: Ticket, on_wait: Callable[[Ticket], object]) -> Iterator[int]:
    """Waits until one of the choices is free, and yields its index."""
    folder = own_folder()
    with ExitStack() as held:
        with locked(folder / "lock"):
            # The process's id comes last, and keeps apart what the clock does not.
            path = folder / f"{time.time_ns():020}-{os.getpid()}.ticket"
            held.enter_context(locked(path))
            held.callback(path.unlink, missing_ok=True)
            path.write_text(json.dumps(asdict(ticket)))
        while isinstance(outcome := _look(path, ticket), Ticket):
            on_wait(outcome)
            processes.pause(_SECONDS_BETWEEN_LOOKS)
        yield outcome


def _look(path: Path, ticket: Ticket) -> int | Ticket:
    """The choice that it has taken, or else who is in the way."""
    with locked(path.with_name("lock")):
        ahead = [
            other
            for place, other in _live_tickets(path.parent)
            if place != path and (other.is_served or place < path)
        ]
        ahead.sort(key=lambda other: not other.is_served)
        for index, choice in enumerate(ticket.choices):
            taken = replace(ticket, choices=[choice], is_served=True)
            if not any(map(taken.clashes_with, ahead)):
                path.write_text(json.dumps(asdict(taken)))
                return index
        return next(filter(ticket.clashes_with, ahead))


def _live_tickets(folder: Path) -> Iterator[tuple[Path, Ticket]]:
    for path in folder.glob("*.ticket"):
        try:
            if is_locked(path):
                yield path, Ticket(**json.loads(path.read_bytes()))
            else:
                path.unlink()
        except FileNotFoundError:
            continue  # Its turn has just ended.


def own_folder() -> Path:
    """Neither in the store nor under TMPDIR, which differ between projects and logins."""
    folder = Path(os.environ.get("ABREAST_TURNS") or f"/tmp/abreast-turns-{os.getuid()}")
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.lstat().st_uid == os.getuid():
            return folder
    raise InputError(f"Cannot take turns in {folder}. Set ABREAST_TURNS to a folder of your own.")
