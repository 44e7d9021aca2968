"""One worker's voice: what it does, or whom it waits for."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from abreast.machines import turns
from abreast.machines.turns import Kind, Ticket
from abreast.planning.plan import Plan


@dataclass
class Speaker:
    plan: Plan
    name: str
    _said: str | None = None

    def __enter__(self) -> "Speaker":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self.say(None)

    def say(self, text: str | None) -> None:
        if text != self._said:
            self._said = text
            self.plan.board.say(self.name, text)

    @contextmanager
    def turn(
        self, kind: Kind, doing: str, choices: Sequence[Sequence[str]] = ((),)
    ) -> Iterator[int]:
        """Keeps comparisons on one machine out of each other's way. On a cluster, Slurm does."""
        if self.plan.on_cluster:
            self.say(doing)
            yield 0
            return
        ticket = Ticket(kind, str(self.plan.view.root.resolve()), doing, choices)

        def say_waiting(other: Ticket) -> None:
            wanted = [part for choice in choices for part in choice if part.startswith("GPU")]
            what = "a GPU" if wanted and other.kind == kind else "this machine"
            how = other.doing if other.is_served else "First in line"
            text = f"Waiting for {what}: {how[0].lower()}{how[1:]} for {other.owner}"
            self.say(None if other.owner == ticket.owner else text)

        with turns.turn(ticket, say_waiting) as index:
            self.say(doing)
            yield index
