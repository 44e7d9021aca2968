"""Recorded launches of identical executables, which trials replay."""

import json
import math
import os
import random
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import suite

from abreast.harnesses import HARNESSES
from abreast.measuring.command import SideCommand
from abreast.measuring.launcher import Launcher, Order
from abreast.measuring.stage import LiveStage
from abreast.settings.placeholders import Command
from abreast.verdicts.table import SIDES, Pace

PACES = {"short": Pace(0.001, 2), "repeated": Pace(0.001, 15), "long": Pace(0.016)}
PEER_SECONDS = {"benchstat": 0.01, "benchstat, 1 ms": 0.001}
_HALF_CYCLE = ("short", "benchstat, 1 ms", "short", "benchstat, 1 ms", "benchstat")
_CYCLE = (*_HALF_CYCLE, "repeated", *_HALF_CYCLE, "long")


class Take(NamedTuple):
    """One launch."""

    startup: float
    values: dict[str, list[float]]
    """By case: each repetition's time for an iteration."""
    cpu_times: dict[str, list[float]]
    costs: dict[str, list[float]]
    """By case: each repetition's part of the launch, in seconds."""


Reel = list[tuple[Take, Take]]
"""Launches that were made back to back."""
Tape = dict[str, Reel]
"""By way of launching: Abreast's and the peers'."""


def record(programs: dict[str, Path], seconds: float) -> Tape:
    """All ways of launching take turns, so that they meet the same noise."""
    launchers = {
        side: Launcher(
            SideCommand(Command([str(program)]), [], program.parent, dict(os.environ)),
            HARNESSES["google-benchmark"],
            program.parent.with_name("output"),
            timeout=60,
            binaries=[program],
        )
        for side, program in programs.items()
    }
    stage = LiveStage({"": launchers})
    tape: Tape = defaultdict(list)
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        for way in _CYCLE:
            sides = random.sample(SIDES, 2)
            if way in PEER_SECONDS:
                made = [suite.launch_plainly(programs[side], PEER_SECONDS[way]) for side in sides]
            else:
                orders = [Order(side, None, PACES[way]) for side in sides]
                launches = stage.play(orders, one_core=True)
                made = [(one.seconds, json.loads(one.output["output"])) for one in launches]
            tape[way].append((_take(*made[0]), _take(*made[1])))
    return dict(tape)


def _take(seconds: float, output: Any) -> Take:
    values, cpu_times, costs = defaultdict(list), defaultdict(list), defaultdict(list)
    clock = 0.0
    for entry in output["benchmarks"]:
        if entry["run_type"] == "iteration":
            values[entry["name"]].append(entry["real_time"] * 1e-9)
            cpu_times[entry["name"]].append(entry["cpu_time"] * 1e-9)
            costs[entry["name"]].append(entry["clock"] - clock)
            clock = entry["clock"]
    return Take(seconds - clock, dict(values), dict(cpu_times), dict(costs))


def save(tape: Tape, path: Path) -> None:
    path.write_text(json.dumps(tape))


def read(path: Path) -> Tape:
    reels = json.loads(path.read_text())
    return {way: [(Take(*a), Take(*b)) for a, b in reel] for way, reel in reels.items()}


def with_drift(tape: Tape, chance: random.Random) -> Tape:
    """The machine's speed wanders by 1% a launch, and by about 10% in all."""
    level = 0.0

    def slowdown() -> float:
        nonlocal level
        level = 0.995 * level + chance.gauss(0, 0.01)
        return math.exp(level)

    return _slowed(tape, slowdown)


def with_two_modes(tape: Tape, chance: random.Random) -> Tape:
    """A quarter of all launches are 40% slower."""
    return _slowed(tape, lambda: 1.4 if chance.random() < 0.25 else 1)


def _slowed(tape: Tape, slowdown: Callable[[], float]) -> Tape:
    def slowed(take: Take) -> Take:
        factor = slowdown()
        values, cpu_times = (
            {case: [time * factor for time in times] for case, times in by_case.items()}
            for by_case in (take.values, take.cpu_times)
        )
        return take._replace(values=values, cpu_times=cpu_times)

    return {way: [(slowed(a), slowed(b)) for a, b in reel] for way, reel in tape.items()}
