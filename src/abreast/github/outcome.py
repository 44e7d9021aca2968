"""What the measuring job hands to the posting job. After a stranger's run, it is a stranger's."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from abreast.errors import ExitStatus
from abreast.files import write_bytes
from abreast.reports import conditions
from abreast.results.comparison import Comparison, JsonFile, Place, ResultSummary
from abreast.results.details import Details
from abreast.results.layout import COMPARISON, DETAILS, LATEST, LAUNCHES, PAGE, RESULTS, result_path
from abreast.verdicts.table import CANDIDATE

_FILE = "outcome.json"
HISTORY = "history"
"""The folder of the history's files that are still to be pushed."""
_MOST_BYTES = 2**28


class Setup(Place):
    """How a result was launched, with the last launch of its worst case."""

    env: dict[str, str]
    command: str
    output: str


class Outcome(JsonFile):
    status: ExitStatus
    log: str = ""
    """The end of what went wrong."""
    nightly: str = ""
    is_saved: bool = False
    comparison: Comparison | None = None
    setups: Sequence[Setup] = ()

    @staticmethod
    def load(folder: Path) -> "Outcome | None":
        with suppress(ValueError):
            return Outcome.model_validate_json(_read_within(folder, folder / _FILE))
        return None

    def keep(self, folder: Path) -> None:
        self.write(folder / _FILE)


def collect(tree: Path, folder: Path) -> tuple[Comparison | None, list[Setup]]:
    """Also copies the reports into `folder`."""

    def read(name: str) -> bytes:
        return _read_within(tree / RESULTS, tree / LATEST / name)

    for name in (LAUNCHES, PAGE):
        _keep(read(name), folder / name)
    _keep(text := read(COMPARISON), folder / COMPARISON)
    try:
        comparison = Comparison.model_validate_json(text)
    except ValueError:
        return None, []
    worst = {case.names: case.case for case in reversed(comparison.cases)}
    setups = []
    for result in comparison.results:
        with suppress(ValueError, LookupError):
            details = Details.model_validate_json(read(f"{result_path(*result.names)}/{DETAILS}"))
            setups.append(_setup(result, details, worst[result.names]))
    return comparison, setups


def keep_build_logs(store: Path, folder: Path) -> None:
    """Of a store that is about to go."""
    for log in store.glob("builds/*/*/log.txt"):
        _keep(_read_within(store, log), folder / log.relative_to(store))


def _keep(content: bytes, path: Path) -> None:
    if content:
        write_bytes(path, content)


def _setup(result: ResultSummary, details: Details, case: str) -> Setup:
    number = details.last.get(case, {}).get(CANDIDATE, max(details.launches, default=0))
    launch = details.launches.get(number)
    return Setup(
        **result.names_by_key,
        env=conditions.joined(details.settings),
        command=launch.command if launch else "",
        output=launch.output if launch else "",
    )


def _read_within(root: Path, path: Path) -> bytes:
    """Empty unless it is a plain file there: a link could lead to anything that we may read."""
    with suppress(OSError, ValueError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        with open(descriptor, "rb") as file:  # noqa: PTH123
            status, place = os.fstat(descriptor), Path(f"/proc/self/fd/{descriptor}").readlink()
            is_plain = stat.S_ISREG(status.st_mode) and status.st_size <= _MOST_BYTES
            if is_plain and place.is_relative_to(root.parent.resolve() / root.name):
                return file.read(_MOST_BYTES)
    return b""
