"""The catch-all: the command writes a list of {name, unit, value} to ${output}."""

import math
from collections.abc import Iterator

from abreast.harnesses.harness import Harness, Output, load_json, measured, text
from abreast.harnesses.units import base_unit
from abreast.verdicts.table import Reading


class PlainJson(Harness):
    name = "json"
    case_seconds = 0
    can_select = False

    def recognises(self, output: Output) -> bool:
        return "output" in output and isinstance(load_json(output["output"]), list)

    def readings(self, output: Output) -> Iterator[Reading]:
        entries = load_json(output["output"])
        if not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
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
