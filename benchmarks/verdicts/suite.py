"""The suite's executables, and the load that they run under."""

import json
import multiprocessing
import os
import random
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from abreast.verdicts.table import SIDES

SOURCE = Path(__file__).with_name("suite.cpp")
STEADY = ("hash", "floats", "branches", "allocate", "calls", "cache")
MIXED = (*STEADY, "memory", "stack")
COMPILE = "c++ -O2 suite.cpp -lbenchmark -lpthread -o suite"


def build(folder: Path) -> dict[str, Path]:
    """Each side gets a file of its own, in a path as long as the other's."""
    programs = {side: folder / side[0] / "suite" for side in SIDES}
    for program in programs.values():
        program.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(SOURCE, program.parent)
        subprocess.run(COMPILE.split(), cwd=program.parent, check=True)
    return programs


def planted(percent_by_case: dict[str, int]) -> str:
    return "".join(f"{case} {percent}\n" for case, percent in percent_by_case.items())


def launch_plainly(program: Path, seconds: float, repetitions: int = 1) -> tuple[float, Any]:
    """As a shell loop would. Returns how long it took, and its JSON."""
    flags = [f"--benchmark_min_time={seconds}", f"--benchmark_repetitions={repetitions}"]
    started = time.perf_counter()
    argv = [str(program), *flags, "--benchmark_format=json"]
    done = subprocess.run(argv, cwd=program.parent, capture_output=True, check=True)
    return time.perf_counter() - started, json.loads(done.stdout)


@contextmanager
def load(is_wanted: bool) -> Iterator[None]:
    """Two neighbours for each core, who copy memory half of the time, in bursts."""
    count = 2 * len(os.sched_getaffinity(0)) if is_wanted else 0
    neighbours = [multiprocessing.Process(target=_neighbour, daemon=True) for _ in range(count)]
    for neighbour in neighbours:
        neighbour.start()
    try:
        yield
    finally:
        for neighbour in neighbours:
            neighbour.kill()
            neighbour.join()


def _neighbour() -> None:
    memory, chance = bytearray(32 << 20), random.Random()
    while True:
        until = time.monotonic() + chance.expovariate(2)
        while time.monotonic() < until:
            bytes(memory)
        time.sleep(chance.expovariate(2))
