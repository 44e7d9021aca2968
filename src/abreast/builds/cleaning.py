"""Frees the store of builds and cached objects, which can be made again. Launches never go."""

import json
import os
import stat
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from abreast.builds import stages
from abreast.files import give_up, locked, write_text
from abreast.store import Store

_LAST_USE = "used.stamp"


@dataclass(frozen=True)
class Item:
    path: Path
    used: float
    size: int

    @property
    def is_build(self) -> bool:
        return self.path.parents[1].name == "builds"


@dataclass(frozen=True)
class Outcome:
    removed: list[Item]
    kept: list[Item]
    in_use: int


@contextmanager
def using(store: Store, roots: Iterable[Path]) -> Iterator[None]:
    """Keeps these builds while this process lives, and counts as their latest use."""
    claim, paths = store.claims / uuid.uuid4().hex, sorted({*roots})
    with locked(claim.with_suffix(".lock")):
        with locked(store.cleaning_lock, shared=True):
            write_text(claim, json.dumps([*map(str, paths)]))
            for root in paths:
                with suppress(OSError):
                    (root / _LAST_USE).touch()
        try:
            yield
        finally:
            claim.unlink(missing_ok=True)
            claim.with_suffix(".lock").unlink(missing_ok=True)


def clean(
    store: Store, older_than: float | None, most_bytes: int | None, *, dry_run: bool
) -> Outcome:
    """Removes what was last used longer ago, and then the oldest until the rest is small enough."""
    items = sorted(_items(store), key=lambda item: item.used)
    size, now = sum(item.size for item in items), time.time()
    removed, kept, in_use = [], [], 0
    with locked(store.cleaning_lock):
        claimed = _claimed(store)
        for item in items:
            is_old = older_than is not None and now - item.used > older_than
            if not (is_old or (most_bytes is not None and size > most_bytes)):
                kept.append(item)
            elif item.path in claimed or not (dry_run or _remove(item)):
                kept.append(item)
                in_use += item.is_build
            else:
                removed.append(item)
                size -= item.size
    return Outcome(removed, kept, in_use)


def _items(store: Store) -> Iterator[Item]:
    for root in filter(Path.is_dir, store.root.glob("builds/*/[0-9]*")):
        with suppress(OSError):  # Another cleaning may be at work.
            stamps = [root, *root.glob("*.stamp")]
            yield Item(root, max(path.stat().st_mtime for path in stamps), _size(root))
    for folder, _, files in os.walk(store.compiler_cache):
        # Ccache renews a file's time when it uses it, and does without any that is gone.
        for path in (Path(folder, name) for name in files if Path(folder).name != "tmp"):
            with suppress(OSError):
                status = path.stat()
                yield Item(path, status.st_mtime, status.st_blocks * 512)


def _size(root: Path) -> int:
    size = 0
    for folder, inner, files in os.walk(root):
        for name in (*inner, *files):
            with suppress(OSError):
                status = os.lstat(Path(folder, name))
                size += (
                    status.st_blocks
                    * 512
                    // (1 if stat.S_ISDIR(status.st_mode) else status.st_nlink)
                )
    return size


def _claimed(store: Store) -> set[Path]:
    claimed: set[Path] = set()
    for claim in (path for path in store.claims.glob("[!.]*") if not path.suffix):
        try:
            with locked(claim.with_suffix(".lock"), on_wait=give_up):
                claim.unlink(missing_ok=True)  # Its process was killed.
                claim.with_suffix(".lock").unlink()
        except BlockingIOError:
            with suppress(FileNotFoundError):
                claimed.update(map(Path, json.loads(claim.read_bytes())))
    return claimed


def _remove(item: Item) -> bool:
    if not item.is_build:
        item.path.unlink(missing_ok=True)
        return True
    try:
        with locked(stages.lock_of(item.path), on_wait=give_up):
            stages.remove(item.path)
    except BlockingIOError:
        return False
    return True
