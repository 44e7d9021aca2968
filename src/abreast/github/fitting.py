"""Cuts a text to a limit in bytes, leaving out what matters least."""

import bisect
from collections.abc import Callable, Iterable
from functools import partial

_LONGEST_TEXT, _LEAST_PART_BYTES = 600, 20


def fitted(
    text_with: Callable[[dict[str, int]], str],
    totals: dict[str, int],
    priorities: Iterable[tuple[str, int | None]],
    most_bytes: int,
) -> str:
    """`text_with` shows so many parts of each kind. A priority is a kind, and up to how many."""
    if len((whole := text_with(totals)).encode()) <= most_bytes:
        return whole
    shown = dict.fromkeys(totals, 0)

    def is_too_long(kind: str, number: int) -> bool:
        return len(text_with(shown | {kind: number}).encode()) > most_bytes

    for kind, most in priorities:
        last = min(totals[kind], most or most_bytes // _LEAST_PART_BYTES)
        more = range(shown[kind] + 1, last + 1)
        shown[kind] += bisect.bisect_left(more, True, key=partial(is_too_long, kind))
    return text_with(shown)


def clip(text: str) -> str:
    """So that no one name can take the room of all the rest."""
    encoded, half = text.encode(errors="replace"), _LONGEST_TEXT // 2
    if len(encoded) > _LONGEST_TEXT:
        encoded = encoded[:half] + "\u2026".encode() + encoded[-half:]
    return encoded.decode(errors="ignore")
