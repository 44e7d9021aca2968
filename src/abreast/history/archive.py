"""A history's folder. Each file is written once under a name of its own, so writers never meet."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from abreast.errors import InputError
from abreast.files import digest, write_text
from abreast.history import branch
from abreast.history.branch import Remote
from abreast.history.records import FORMAT, Baseline, Check, Record, Run
from abreast.reports.formatting import printable

R = TypeVar("R", bound=Record)
OnDamage = Callable[[str], object]
_PARTIAL = "-partial"
NAME = re.compile(r"\w[\w.+-]{0,99}", re.ASCII)
"""Of a saved baseline."""


@dataclass(frozen=True)
class Archive:
    folder: Path
    remote: Remote | None = None

    @staticmethod
    def parts_of(folder: Path) -> list[Path]:
        """It may hold other things too."""
        return [folder / name for name in ("runs", "checks", "baselines", branch.TIP)]

    def add(self, record: Run | Check | Baseline) -> bool:
        """Tells whether it is new. It reads no other file."""
        text = record.model_dump_json(exclude_defaults=True) + "\n"
        if isinstance(record, Baseline):
            name = f"baselines/{record.name}/{time.time_ns():020}"
        elif isinstance(record, Run):
            name = f"runs/{record.commit.id}-{record.scope}" + _PARTIAL * record.is_partial
        else:
            name = f"checks/{record.after}"
        path = self.folder / f"{name}-{digest(text)[:10]}.json"
        if is_new := not path.exists():
            write_text(path, text)
        return is_new

    def push(self) -> None:
        if self.remote:
            branch.push(self.folder, self.remote)

    def pull(self) -> None:
        if self.remote:
            branch.pull(self.folder, self.remote)

    def commits(self, scope: str) -> set[str]:
        """Those that have a run of this scope, going by the files' names."""
        return {path.name.partition("-")[0] for path in self.folder.glob(f"runs/*-{scope}-*.json")}

    def has_whole_run(self, commit: str, scope: str) -> bool:
        paths = self.folder.glob(f"runs/{commit}-{scope}-*.json")
        return any(_PARTIAL not in path.name for path in paths)

    def runs(self, on_damage: OnDamage) -> Iterator[Run]:
        return _each(Run, self.folder / "runs", on_damage)

    def checks(self, on_damage: OnDamage) -> Iterator[Check]:
        return _each(Check, self.folder / "checks", on_damage)

    @property
    def baseline_names(self) -> list[str]:
        return sorted({path.parent.name for path in self.folder.glob("baselines/*/[!.]*.json")})

    def baseline_file(self, name: str) -> Path | None:
        """The latest under that name. Earlier ones stay beside it."""
        files = (self.folder / "baselines" / name).glob("[!.]*.json")
        return max(files, default=None) if NAME.fullmatch(name) else None


def warn(message: str) -> None:
    """As `on_damage`. The message may quote a file that anyone could have written."""
    print(printable(message), file=sys.stderr)


def read(kind: type[R], path: Path) -> R:
    try:
        text = path.read_text(encoding="utf-8-sig")
        try:
            record = kind.model_validate_json(text)
            version = record.format
        except ValidationError:
            # A later format may have any shape.
            if (version := json.loads(text)["format"]) <= FORMAT:
                raise
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged. Restore or delete it.") from None
    if version > FORMAT:
        raise InputError(f"{path} was written by a newer Abreast. Upgrade to read it.")
    return record


def _each(kind: type[R], folder: Path, on_damage: OnDamage) -> Iterator[R]:
    for path in sorted(folder.glob("[!.]*.json")):
        try:
            yield read(kind, path)
        except InputError as error:
            on_damage(str(error))
