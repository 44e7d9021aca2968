"""Where costly things are kept: repositories, builds and launches, under their keys."""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from abreast.errors import InputError
from abreast.files import digest, locked, write_text

_DURATIONS_KEPT = 5
_LONGEST_RUN_SECONDS = 60 * 86400
"""A submitted comparison has at most eight jobs of a week."""


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def open(cls, configured: str | None) -> "Store":
        # Outside the project by default: cargo and git both search parent folders, and would
        # apply the working tree's settings to the baseline.
        data_home = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
        root = Path(configured or os.environ.get("ABREAST_STORE") or data_home / "abreast")
        store = cls(root.expanduser().resolve())
        try:
            store.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            store.objects.mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot use {store.root} as the store: {error.strerror}. "
                "Set 'store' or ABREAST_STORE to a folder that you can write."
            ) from None
        return store

    @classmethod
    def holding(cls, entry: Path) -> "Store":
        return cls(entry.parents[2])

    @property
    def compiler_cache(self) -> Path:
        return self.root / "ccache"

    @property
    def claims(self) -> Path:
        """Each running process lists here the builds that it uses."""
        return self.root / "claims"

    @property
    def cleaning_lock(self) -> Path:
        return self.root / "machines" / "cleaning.lock"

    def family(self, key: str) -> Path:
        """Names the latest of the builds that differ only in their source."""
        return self.root / "families" / key

    def gpu_note(self, key: str) -> Path:
        return self.root / "machines" / f"gpu-{key}.json"

    @property
    def objects(self) -> Path:
        """Git objects of snapshots, which must stay out of the user's repository."""
        return self.root / "objects"

    def durations(self, key: str) -> dict[str, list[float]]:
        """By name: the latest seconds of work of this kind. They only inform guesses."""
        with suppress(OSError, ValueError):
            return dict(json.loads((self.root / "durations" / key).read_bytes()))
        return {}

    def note_duration(self, key: str, name: str, seconds: float) -> None:
        with locked(self.root / "durations" / "lock"):
            known = self.durations(key)
            known[name] = [*known.get(name, []), round(seconds, 3)][-_DURATIONS_KEPT:]
            write_text(self.root / "durations" / key, json.dumps(known))

    def repository(self, key: str) -> Path:
        return self.root / "repositories" / key

    def history(self, key: str) -> Path:
        return self.root / "history" / key

    def config_copy(self, key: str) -> Path:
        return self.root / "configs" / f"{key[:20]}.yaml"

    def plan(self, key: str) -> Path:
        return self.root / "plans" / f"{key}.json"

    def abandoned_files(self) -> list[Path]:
        """Plans and copies of configs. No process holds a queued run's, so only their age tells."""
        found = []
        for path in (*self.root.glob("plans/*"), *self.root.glob("configs/*")):
            with suppress(FileNotFoundError):  # A run that ends removes its plan.
                if time.time() - path.stat().st_mtime > _LONGEST_RUN_SECONDS:
                    found.append(path)
        return found

    def own_files(self, tree: Path, used: Iterable[Path]) -> list[Path]:
        """The files in a working tree that this run or an earlier one used as config or output."""
        folder = self.root / "own-files" / digest(str(tree))
        for path in used:
            if path.is_relative_to(tree):
                write_text(folder / digest(str(path)), str(path))
        return [Path(note.read_text(encoding="utf-8")) for note in folder.glob("[!.]*")]

    def entry(self, kind: Literal["builds", "series"], key: str, *, new: bool = False) -> Path:
        """The folder of the latest generation under a key or, if `new`, of the next one."""
        markers = self._generations(key).glob("[0-9]" * 4)
        latest = max((int(marker.name) for marker in markers), default=1)
        # Fixed width keeps the two sides' paths equally long.
        return self.root / kind / key / f"{latest + new:04}"

    def make_latest(self, entry: Path) -> None:
        write_text(self._generations(entry.parent.name) / entry.name, "")

    def build_keys(self, prefix: str) -> list[str]:
        return sorted(path.name for path in self.root.glob(f"builds/{prefix}*"))

    def _generations(self, key: str) -> Path:
        # With the series, so that deleting builds cannot bring superseded launches back.
        return self.root / "series" / "generations" / key
