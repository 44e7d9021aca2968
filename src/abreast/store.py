"""Where costly things are kept: repositories, builds and launches, under their keys."""

import os
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from abreast.errors import InputError
from abreast.files import digest, write_text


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

    @property
    def objects(self) -> Path:
        """Git objects of snapshots, which must stay out of the user's repository."""
        return self.root / "objects"

    @property
    def machine_lock(self) -> Path:
        """Shared while compiling, exclusive while measuring."""
        return self.root / "machines" / f"{socket.gethostname()}.lock"

    def repository(self, key: str) -> Path:
        return self.root / "repositories" / key

    def plan(self, key: str) -> Path:
        return self.root / "plans" / f"{key}.json"

    def outputs(self, tree: Path, written: Iterable[Path]) -> list[Path]:
        """The files in a working tree that this run or an earlier one was told to write."""
        folder = self.root / "outputs" / digest(str(tree))
        for path in written:
            if path.is_relative_to(tree):
                write_text(folder / digest(str(path)), str(path))
        return [Path(note.read_text(encoding="utf-8")) for note in folder.glob("[!.]*")]

    def entry(self, kind: Literal["builds", "series"], key: str, *, new: bool) -> Path:
        """The folder of the latest generation under a key or, if `new`, of the next one."""
        folder = self.root / kind / key
        latest = max((int(path.name) for path in folder.glob("[0-9]" * 4)), default=0)
        # Fixed width keeps the two sides' paths equally long.
        return folder / f"{max(1, latest + new):04}"
