"""Brings together the readings of each case, from both sides' launches."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from abreast.diffing.sides import Side
from abreast.errors import InputError
from abreast.harnesses.recognition import short_names
from abreast.verdicts.names import HEX_RUN, matching_name
from abreast.verdicts.table import (
    BASELINE,
    CANDIDATE,
    EVERY_CASE,
    SIDES,
    Reading,
    judged_as,
)

_HASH = re.compile(rf"(?<![0-9a-f])(?<!0x){HEX_RUN.pattern}")

Launches = dict[str, list[Reading]]
"""By side: one reading for each launch."""


@dataclass
class Matched:
    commits: dict[str, str | None]
    cases: dict[tuple[str, str], dict[str, Launches]] = field(default_factory=dict)
    """By benchmark and case, then by metric."""
    own_names: dict[str, dict[str, str]] = field(default_factory=lambda: {s: {} for s in SIDES})


def match(sides: Mapping[str, Side]) -> Matched:
    matched = Matched(dict(zip(SIDES, _commits(sides[BASELINE], sides[CANDIDATE]), strict=True)))
    shown = short_names(r for side in sides.values() for one in side.launches for r in one.readings)
    found: defaultdict[str, list[tuple[str, str, Reading]]] = defaultdict(list)
    for which, side in sides.items():
        names = {name: matching_name(shown[name], matched.commits[which]) for name in side.names}
        matched.own_names[which] = {
            new: shown[old] for old, new in names.items() if new != shown[old]
        }
        for launch in side.launches:
            series = side.series[launch.path]
            for reading in launch.readings:
                case = names[reading.case]
                named = reading if case == reading.case else replace(reading, case=case)
                found[case].append((which, series, named))
    for case, readings in found.items():
        # File names matter only where a side has the case in unrelated files.
        places = {(which, series) for which, series, _ in readings}
        own = {which: {series for side, series in places if side == which} for which in SIDES}
        is_ambiguous = case != EVERY_CASE and any(len(names) > 1 for names in own.values())
        if is_ambiguous and all(own.values()) and not own[BASELINE] & own[CANDIDATE]:
            raise InputError(
                f"Several files hold '{case}', and the sides' files are not named alike. "
                "Name launches run1, run2, ..., and give each benchmark one name on both sides."
            )
        for which, series, reading in readings:
            metrics = matched.cases.setdefault((series if is_ambiguous else "", case), {})
            metric = judged_as(reading.metric)
            metrics.setdefault(metric, {}).setdefault(which, []).append(reading)
    return matched


def _commits(old: Side, new: Side) -> tuple[str | None, str | None]:
    """The two hashes, each in one side's names alone, that make the most names match."""
    hashes = [{h for name in side.names for h in _HASH.findall(name)} for side in (old, new)]
    before, after = (
        {
            matching_name(name, h): h
            for name in side.names
            for h in _HASH.findall(name)
            if h not in others
        }
        for side, others in zip((old, new), reversed(hashes), strict=True)
    )
    # Two plain numbers are more likely sizes.
    pairs = ((before[name], after[name]) for name in sorted(before.keys() & after.keys()))
    votes = Counter(pair for pair in pairs if not "".join(pair).isdigit())
    if not votes:
        return None, None
    first, second = (
        max((h for h in own if h.startswith(chosen)), key=len)
        for own, chosen in zip(hashes, votes.most_common(1)[0][0], strict=True)
    )
    return first, second
