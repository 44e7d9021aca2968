"""Benchmark harnesses, one file each. Nothing after them knows which one made a row."""

from abreast.harnesses.format import formats_in
from abreast.harnesses.harness import Harness

HARNESSES: dict[str, Harness] = {
    one.name: one for one in formats_in(__name__) if isinstance(one, Harness)
}
