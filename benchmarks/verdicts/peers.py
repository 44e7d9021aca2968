"""The real benchstat and Google Benchmark's real compare.py."""

import csv
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tape import Reel

_BENCHSTAT = "golang.org/x/perf/cmd/benchstat@v0.0.0-20260929162123-406019bb8b68"
COMPARE_PY = Path(os.environ.get("COMPARE_PY", "/usr/share/benchmark/compare.py"))
COMPARE_PY_LEVEL = 0.05
_FEWEST_LAUNCHES, _MOST_LAUNCHES = 4, 2000
_TUNING_ROUNDS = 3

Samples = tuple[Sequence[float], Sequence[float]]
"""The baseline's launches and the candidate's."""


@dataclass(frozen=True)
class Tuned:
    launches: int
    """A side."""
    level: float
    false_reports: int
    detections: int


class Benchstat:
    def __init__(self, folder: Path) -> None:
        self._program = folder / "benchstat"
        if not self._program.exists():
            env = os.environ | {"GOBIN": str(folder)}
            subprocess.run(["go", "install", _BENCHSTAT], env=env, check=True)

    def compare(self, cases: Iterable[Samples]) -> list[tuple[float, bool]]:
        """For each case its p-value, as printed, and whether the candidate is slower."""
        with tempfile.TemporaryDirectory() as scratch:
            paths = [Path(scratch, name) for name in ("old", "new")]
            with paths[0].open("w") as old, paths[1].open("w") as new:
                for number, samples in enumerate(cases):
                    for file, values in zip((old, new), samples, strict=True):
                        file.writelines(f"BenchmarkC{number} 1 {v * 1e9} ns/op\n" for v in values)
            argv = [str(self._program), "-format=csv", *map(str, paths)]
            table = subprocess.run(argv, capture_output=True, text=True, check=True).stdout
        rows = (row for row in csv.reader(table.splitlines()) if row and row[0].startswith("C"))
        # It leaves out a p-value that underflows to 0.
        return [
            (float(r[6][2:7]) if r[6].startswith("p=") else 0, float(r[3]) > float(r[1]))
            for r in rows
        ]

    def tune(self, reel: Reel, kinds: Sequence[str], trials: int, false_rate: float) -> Tuned:
        """The fewest launches that detect 90% of +5%, at the highest level that keeps the rate."""

        def level_for(launches: int) -> tuple[float, list[float]]:
            reports = (_replay(reel, kinds, launches, 0, f"null {n}") for n in range(trials))
            found = [p for p, _ in self.compare(case for report in reports for case in report)]
            least = sorted(min(found[n : n + len(kinds)]) for n in range(0, len(found), len(kinds)))
            # It prints three decimals, so a level of 0 stands for 0.0005.
            return max(0, round(least[int(false_rate * trials)] - 0.001, 3)), least

        def launches_for(level: float, guess: int) -> int:
            return _least(
                lambda n: self.detections(reel, kinds, n, level, 0.05, trials) >= 0.9 * trials,
                guess,
            )

        # Each depends on the other. After the first round, the level can only fall.
        launches = launches_for(0.002, 16)
        level, least = level_for(launches)
        for _ in range(_TUNING_ROUNDS):
            launches = launches_for(level, launches)
            kept, least = level_for(launches)
            if kept >= level:
                break
            level = kept
        detections = self.detections(reel, kinds, launches, level, 0.05, trials)
        return Tuned(launches, level, sum(p <= level for p in least), detections)

    def detections(
        self,
        reel: Reel,
        kinds: Sequence[str],
        launches: int,
        level: float,
        change: float,
        trials: int,
    ) -> int:
        cases = (
            _replay(reel, [kinds[n % len(kinds)]], launches, change, f"planted {n}")[0]
            for n in range(trials)
        )
        return sum(p <= level and is_slower for p, is_slower in self.compare(cases))


def launch_seconds(reel: Reel, kinds: Sequence[str]) -> float:
    takes = (take for pair in reel for take in pair)
    return statistics.fmean(t.startup + sum(t.costs[kind][0] for kind in kinds) for t in takes)


def compare_py(baseline: Any, candidate: Any) -> dict[str, tuple[float, bool]]:
    """By case: the p-value of its U test, and whether the candidate is slower."""
    with tempfile.TemporaryDirectory() as scratch:
        old, new, report = (Path(scratch, f"{name}.json") for name in ("old", "new", "report"))
        old.write_text(json.dumps(baseline))
        new.write_text(json.dumps(candidate))
        argv = [sys.executable, COMPARE_PY, "--dump_to_json", report, "benchmarks", old, new]
        subprocess.run(list(map(str, argv)), capture_output=True, check=True)
        entries = json.loads(report.read_text())
    return {
        entry["name"]: (
            entry["utest"]["time_pvalue"],
            statistics.median(one["time"] for one in entry["measurements"]) > 0,
        )
        for entry in entries
        if entry.get("utest")
    }


def _replay(
    reel: Reel, kinds: Sequence[str], launches: int, change: float, seed: str
) -> list[Samples]:
    chance = random.Random(seed)
    start = chance.randrange(len(reel))
    pairs = [reel[(start + n) % len(reel)][:: chance.choice((1, -1))] for n in range(launches)]
    return [
        (
            [baseline.values[kind][0] for baseline, _ in pairs],
            [candidate.values[kind][0] * (1 + change) for _, candidate in pairs],
        )
        for kind in kinds
    ]


def _least(is_enough: Callable[[int], bool], guess: int) -> int:
    """To within 5%."""
    low, high = _FEWEST_LAUNCHES - 1, guess
    while high < _MOST_LAUNCHES and not is_enough(high):
        low, high = high, min(2 * high, _MOST_LAUNCHES)
    while high - low > max(1, 0.05 * high):
        between = (low + high) // 2
        low, high = (low, between) if is_enough(between) else (between, high)
    return high
