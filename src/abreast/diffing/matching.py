"""Brings together the readings of each case, from both sides' launches."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from abreast.diffing.sides import Side
from abreast.harnesses.recognition import short_names
from abreast.verdicts.names import matching_name
from abreast.verdicts.table import BASELINE, CANDIDATE, HEADLINES, SIDES, TIME, Reading

Launches = dict[str, list[Reading]]
"""By side: one reading for each launch."""


@dataclass
class Matched:
    commits: dict[str, str | None]
    cases: dict[tuple[str, str], dict[str, Launches]] = field(default_factory=dict)
    """By benchmark and case, then by metric."""
    own_names: dict[str, dict[str, str]] = field(default_factory=lambda: {s: {} for s in SIDES})


def match(sides: Mapping[str, Side]) -> Matched:
    old, new = sides[BASELINE], sides[CANDIDATE]
    commits = {BASELINE: old.own_commit(new), CANDIDATE: new.own_commit(old)}
    matched = Matched(commits if all(commits.values()) else dict.fromkeys(SIDES))
    shown = short_names(r for side in sides.values() for one in side.launches for r in one.readings)
    found: defaultdict[str, list[tuple[str, str, Reading]]] = defaultdict(list)
    for which, side in sides.items():
        names = {name: matching_name(shown[name], matched.commits[which]) for name in side.names}
        matched.own_names[which] = {
            new: shown[old] for old, new in names.items() if new != shown[old]
        }
        for series, launch in zip(side.series(), side.launches, strict=True):
            for reading in launch.readings:
                case = names[reading.case]
                named = reading if case == reading.case else replace(reading, case=case)
                found[case].append((which, series, named))
    for case, readings in found.items():
        # File names matter only where a side has the case in unrelated files.
        places = {(which, series) for which, series, _ in readings}
        is_ambiguous = len(places) > len({which for which, _ in places})
        for which, series, reading in readings:
            metrics = matched.cases.setdefault((series if is_ambiguous else "", case), {})
            metric = TIME if reading.metric in HEADLINES else reading.metric
            metrics.setdefault(metric, {}).setdefault(which, []).append(reading)
    return matched
