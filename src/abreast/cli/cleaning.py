"""abreast clean."""

import re
from collections.abc import Sequence
from pathlib import Path

from abreast.builds.cleaning import Item, clean
from abreast.config.loading import DEFAULT_FILE, load
from abreast.errors import InputError
from abreast.harnesses.units import base_unit
from abreast.planning.planner import open_store
from abreast.reports.formatting import count, quantities
from abreast.store import Store

_DEFAULT_AGE = "30d"
_AGE_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def run(files: Sequence[str], age: str | None, size: str | None, *, dry_run: bool) -> None:
    older_than = None if size and not age else _seconds(age or _DEFAULT_AGE)
    most_bytes = _bytes(size) if size else None
    has_config = files or DEFAULT_FILE.exists()
    store = open_store(load([*map(Path, files)])) if has_config else Store.open(None)
    outcome = clean(store, older_than, most_bytes, dry_run=dry_run)
    for path in () if dry_run else store.abandoned_files():
        path.unlink(missing_ok=True)
    print(f"{'Would free' if dry_run else 'Freed'} {_amount(outcome.removed)} in {store.root}.")
    in_use = (
        f" {count(outcome.in_use, 'build')} could not go, being in use." if outcome.in_use else ""
    )
    print(f"Left: {_amount(outcome.kept)}, and all measurements.{in_use}")


def _amount(items: list[Item]) -> str:
    [size] = quantities((sum(item.size for item in items),), "B")
    builds = sum(item.is_build for item in items)
    return f"{size} ({count(builds, 'build')}, {count(len(items) - builds, 'cached file')})"


def _seconds(typed: str) -> float:
    found = re.fullmatch(r"(\d+\.?\d*) ?(s|m|min|h|hours?|d|days?|w|weeks?)", typed.strip().lower())
    if not found:
        raise InputError(f"--older-than: '{typed}' is no age. Write one like 12h, 30d or 2w.")
    return float(found[1]) * _AGE_UNITS[found[2][0]]


def _bytes(typed: str) -> int:
    found = re.fullmatch(r"(?i)(\d{1,15}\.?\d*) ?([KMGT])(i?)B?|0", typed.strip())
    if not found:
        raise InputError(f"--max-size: '{typed}' is no size. Write one like 500M or 20G.")
    if not found[1]:
        return 0
    return int(float(found[1]) * base_unit(f"{found[2].upper()}{found[3].lower()}B").factor)
