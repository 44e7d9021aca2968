"""The catch-all: the command writes a list of {name, unit, value} to ${output}."""

import math
from collections.abc import Iterator

from abreast.harnesses.content import Content, text
from abreast.harnesses.format import measured
from abreast.harnesses.harness import Harness
from abreast.harnesses.units import base_unit
from abreast.verdicts.table import Reading


class PlainJson(Harness):
    name = "json"
    rank = 40
    can_select = False

    def recognises(self, content: Content) -> bool:
        firsts = (found[0] for found in content.documents if isinstance(found, list) and found)
        return any(isinstance(first, dict) and {"name", "value"} & first.keys() for first in firsts)

    def readings(self, content: Content) -> Iterator[Reading]:
        lists = [found for found in content.documents if isinstance(found, list)]
        entries = [entry for found in lists for entry in found]
        if not lists or not all(isinstance(e, dict) for e in entries):
            raise TypeError('expected a list like [{"name": "a", "unit": "ms", "value": 1.5}]')
        for entry in entries:
            case, unit, value = text(entry["name"]), base_unit(text(entry["unit"])), entry["value"]
            direction = entry.get("direction", unit.direction)
            if not case:
                raise ValueError("a case has an empty name")
            if direction not in ("lower", "higher", None):
                raise ValueError(f"the direction of {case} must be 'lower' or 'higher'")
            yield measured(case, unit.metric, unit.name, _number(value) * unit.factor, direction)


def _number(value: object) -> float:
    """A value such as null or "n/a" costs only its own case."""
    try:
        return float(str(value))
    except ValueError:
        return math.nan
