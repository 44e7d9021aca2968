"""details.json: how a result's cases were launched, and what they printed."""

from abreast.files import encodable
from abreast.machines import environment
from abreast.measuring.journal import Launch
from abreast.measuring.task import MeasureTask
from abreast.results.comparison import JsonFile
from abreast.verdicts.table import SIDES, Row

_MOST_OUTPUT = 8000


class Shown(JsonFile):
    command: str
    output: str


class Details(JsonFile):
    started: list[float]
    """For each launch, in seconds from the first."""
    last: dict[str, dict[str, int]]
    """By case and side: the number of its last launch."""
    launches: dict[int, Shown]
    settings: dict[str, dict[str, str]]
    """By side: the variables that the config sets, as it writes them."""


class Collector:
    def __init__(self, task: MeasureTask) -> None:
        self._task = task
        self._started: list[float] = []
        self._last: dict[str, dict[str, tuple[int, Launch]]] = {}
        self._current: Launch | None = None

    def add_launch(self, launch: Launch) -> None:
        self._started.append(launch.started)
        self._current = launch

    def add_row(self, row: Row) -> None:
        if row.launch and self._current:
            self._last.setdefault(row.reading.case, {})[row.side] = row.launch, self._current

    def details(self) -> Details:
        kept = dict(pair for sides in self._last.values() for pair in sides.values())
        return Details(
            started=[round(time - self._started[0], 3) for time in self._started],
            last={
                case: {s: n for s, (n, _) in sides.items()} for case, sides in self._last.items()
            },
            launches={number: _shown(launch) for number, launch in kept.items()},
            settings={side: self._settings(side) for side in SIDES},
        )

    def _settings(self, side: str) -> dict[str, str]:
        subject = self._task.subject.on(side)
        layers = (subject.platform.settings.env, *(layer.env for layer in subject.layers))
        return environment.shown({k: v for layer in layers for k, v in layer.items()})


def _shown(launch: Launch) -> Shown:
    texts = dict.fromkeys(text.strip() for text in (launch.log, *launch.output.values()))
    whole = "\n\n".join(filter(None, texts))
    cut = f"\n[{len(whole) - _MOST_OUTPUT:,} more characters are in the store]"
    output = whole[:_MOST_OUTPUT] + cut * (len(whole) > _MOST_OUTPUT)
    return Shown(command=encodable(launch.command), output=encodable(output))
