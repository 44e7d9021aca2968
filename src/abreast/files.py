"""Writing, locking and naming files that several processes share."""

import errno
import fcntl
import hashlib
import json
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

_LEAST_FREE_BYTES = 2**16


def digest(*parts: object) -> str:
    """A key for JSON-like values. Stored work is found by it, so it must never change."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft that takes the place of `path` once whole, so no reader sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file


def write_text(path: Path, text: str) -> None:
    with writing(path) as file:
        file.write(text)


def encodable(text: str) -> str:
    """With a question mark for each stray byte or half character, which no file could hold."""
    return text.encode(errors="replace").decode()


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def require_room(folder: Path) -> None:
    """A program may write half its output to a full disk, and still report success."""
    status = os.statvfs(folder)
    free = status.f_bfree if os.geteuid() == 0 else status.f_bavail
    if status.f_blocks and free * status.f_frsize < _LEAST_FREE_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))


def is_locked(path: Path) -> bool:
    """By someone who holds it exclusively."""
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def give_up() -> None:
    """As `on_wait`, for a lock that is not worth waiting for."""
    raise BlockingIOError


@contextmanager
def locked(
    path: Path, *, shared: bool = False, on_wait: Callable[[], object] = lambda: None
) -> Iterator[TextIO]:
    """Holds a lock that the kernel releases when its holder dies, however it dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    with path.open("a+") as file:
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(file, mode)
        yield file
