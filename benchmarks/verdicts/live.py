"""Real runs of `abreast compare`, benchstat and compare.py, one after the other."""

import difflib
import json
import os
import shutil
import subprocess
import sysconfig
import time
import uuid
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import peers
import suite
from figures import mean_seconds
from tape import PEER_SECONDS

from abreast.verdicts.table import CANDIDATE, SIDES

_ABREAST = Path(sysconfig.get_path("scripts"), "abreast")
_COMPARE_PY_SECONDS, _COMPARE_PY_REPETITIONS = 0.01, 9
_CONFIG = {
    "source": "source",
    "candidate": {"patch": "change.patch"},
    "builds": {"suite": {"shell": suite.COMPILE}},
    "benchmarks": {
        "suite": {"build": "suite", "harness": "google-benchmark", "command": "./suite"}
    },
}


@dataclass(frozen=True)
class Report:
    planted: dict[str, int]
    seconds: float
    verdicts: dict[str, str]


def trial(
    folder: Path,
    programs: dict[str, Path],
    benchstat: peers.Benchstat,
    levels: dict[str, float],
    planted: dict[str, int],
) -> dict[str, Report]:
    """By tool. benchstat gets as much measuring time as Abreast took."""
    ours = abreast(folder, planted)
    planted_file = programs[CANDIDATE].with_name("planted")
    planted_file.write_text(suite.planted(planted))
    try:
        theirs = {
            way: _benchstat(programs, benchstat, length, levels[way], ours.seconds)
            for way, length in PEER_SECONDS.items()
        }
        theirs["compare.py"] = _compare_py(programs)
        return {"Abreast": ours} | {tool: Report(planted, *one) for tool, one in theirs.items()}
    finally:
        planted_file.unlink()


def abreast(folder: Path, planted: dict[str, int]) -> Report:
    (folder / "source").mkdir(exist_ok=True)
    shutil.copy(suite.SOURCE, folder / "source")
    # A file that is new each time, so that even identical sides are built apart, and anew.
    lines = suite.planted({uuid.uuid4().hex: 0, **planted}).splitlines(keepends=True)
    patch = difflib.unified_diff([], lines, "/dev/null", "b/planted")
    (folder / "change.patch").write_text("".join(patch))
    (folder / "live.yaml").write_text(json.dumps(_CONFIG))
    argv = [str(_ABREAST), "compare", "--configfile=live.yaml", "--fresh"]
    env = os.environ | {"ABREAST_STORE": str(folder / "store")}
    subprocess.run(argv, cwd=folder, env=env, check=True, capture_output=True)
    comparison = json.loads((folder / "results/latest/comparison.json").read_text())
    journal = Path(comparison["results"][0]["series"], "journal.jsonl")
    records = map(json.loads, journal.read_text().splitlines())
    first, *_, last = (launch for record in records for launch in record.get("launches", []))
    # By the clock, so with all that Abreast does between launches.
    seconds = last["started"] + last["seconds"] - first["started"]
    return Report(planted, seconds, {case["case"]: case["verdict"] for case in comparison["cases"]})


def _benchstat(
    programs: dict[str, Path],
    benchstat: peers.Benchstat,
    length: float,
    level: float,
    seconds: float,
) -> tuple[float, dict[str, str]]:
    times: dict[str, tuple[list[float], ...]] = {case: ([], []) for case in suite.MIXED}
    started = time.monotonic()
    while time.monotonic() - started < seconds:
        for index, side in enumerate(SIDES):
            for entry in suite.launch_plainly(programs[side], length)[1]["benchmarks"]:
                times[entry["name"]][index].append(entry["real_time"] * 1e-9)
    took = time.monotonic() - started
    found = benchstat.compare((baseline, candidate) for baseline, candidate in times.values())
    return took, _verdicts(dict(zip(times, found, strict=True)), level)


def _compare_py(programs: dict[str, Path]) -> tuple[float, dict[str, str]]:
    (first, baseline), (second, candidate) = (
        suite.launch_plainly(programs[side], _COMPARE_PY_SECONDS, _COMPARE_PY_REPETITIONS)
        for side in SIDES
    )
    found = peers.compare_py(baseline, candidate)
    return first + second, _verdicts(found, peers.COMPARE_PY_LEVEL)


def _verdicts(found: dict[str, tuple[float, bool]], level: float) -> dict[str, str]:
    return {
        case: "undecided" if p > level else "regressed" if is_slower else "improved"
        for case, (p, is_slower) in found.items()
    }


def tally(reports: list[Report]) -> list[str]:
    """False reports, false alarms beside planted changes, detections by size, and time."""
    false_reports, beside = [], []
    detections: defaultdict[int, list[bool]] = defaultdict(list)
    for report in reports:
        plan = report.planted
        alarms = [
            v in ("regressed", "improved") for c, v in report.verdicts.items() if c not in plan
        ]
        if plan:
            beside += alarms
        else:
            false_reports.append(any(alarms))
        for case, percent in plan.items():
            detections[percent].append(report.verdicts[case] == "regressed")
    counts = [false_reports, beside, *(detections[percent] for percent in sorted(detections))]
    time_taken = mean_seconds([report.seconds for report in reports])
    return [*(f"{sum(flags)} of {len(flags)}" for flags in counts), time_taken]
