"""Tells from their names which files are launches of one benchmark."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from abreast.verdicts.names import HEX_RUN

_DATE = r"\d{4}-\d\d-\d\d(?:[-_T ]*\d\d(?:[-:_.]?\d\d){1,2}Z?)?|\d{8}[-_T]?\d{4,6}"
_SIDE_WORD = r"(?<![a-z])(?:old|new|before|after|baseline|candidate)(?![a-z])"
_NOISE = re.compile(rf"{_DATE}|(?=\d*[a-f])(?=[a-f]*\d){HEX_RUN.pattern}|{_SIDE_WORD}")
_COUNTING_WORD = re.compile(
    r"(?i)(^|[^a-z])(run|rep|launch|trial|try|sample|job|slurm|pid|out|output|results?)[-_. ]*$"
    r"|(^|/)[-_. ]*$"
)
_FEWEST_PLAIN_COUNTS = 5


def series_names(paths: Collection[Path]) -> dict[Path, str]:
    """Each name less a date, a hash, a word for its side, and the number that counts launches."""
    parts = {
        path: re.split(r"(\d+)", _NOISE.sub("", str(path.with_suffix("") if path.name else "")))
        for path in paths
    }
    numbers: defaultdict[tuple[object, ...], set[int]] = defaultdict(set)
    for own in parts.values():
        for place in range(1, len(own), 2):
            numbers[*own[:place], None, *own[place + 1 :]].add(int(own[place]))
    counters = {key for key, own in numbers.items() if _counts(str(key[key.index(None) - 1]), own)}
    return {
        path: "".join(
            part
            for place, part in enumerate(own)
            if (*own[:place], None, *own[place + 1 :]) not in counters
        ).strip("-_./ ")
        for path, own in parts.items()
    }


def _counts(before: str, numbers: set[int]) -> bool:
    """Sizes such as 32 and 64, or 1 to 3 threads, name different benchmarks."""
    if len(numbers) < 2 or (max(numbers) > 2 and all(n.bit_count() == 1 for n in numbers)):
        return False
    is_dense = max(numbers) - min(numbers) < 1.25 * len(numbers)
    is_id = min(numbers) > 9999 and max(numbers) < 2 * min(numbers)
    return (
        bool(_COUNTING_WORD.search(before))
        or is_id
        or (is_dense and len(numbers) >= _FEWEST_PLAIN_COUNTS)
    )
