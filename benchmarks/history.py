"""Steps, bisection and stored baselines on recorded noise, and the speed of the pages.

.venv/bin/python benchmarks/history.py NOISE.csv [steps] [bisect] [stored] [dashboard] [report]

NOISE.csv holds launches of one unchanged program, with the columns launch, kind, case and
real_time_ns. If there is no such file, it is recorded first, which takes about ten minutes.
`steps` and `dashboard` need asv (scripts/setup benchmarks), and `report` needs Chromium.
"""

import csv
import json
import math
import os
import random
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from abreast.history import steps as own_steps
from abreast.history.archive import Archive
from abreast.history.records import FORMAT, Commit, Point, Result, Run
from abreast.sweeps import search
from abreast.verdicts import apart
from abreast.verdicts.evidence import (
    DEFAULT_RESOLUTION,
    DEFAULT_THRESHOLD,
    REPORT_ALPHA,
    Rule,
)
from abreast.verdicts.judgement import Judgement, judge
from abreast.verdicts.table import SIDES, TIME, Reading, Row
from abreast.verdicts.track import Track

BIN = Path(sysconfig.get_path("scripts"))
Noise = dict[str, list[float]]
"""By case: each launch's time."""
USUAL = Rule(DEFAULT_THRESHOLD, DEFAULT_RESOLUTION, REPORT_ALPHA / 8)
MOST_PAIRS = 5000
"""About what the default budget buys of one short case."""
NOTING_MOMENTS = """window.moments = [];
new MutationObserver(() => ["tr.case", "#changes .main-svg"].forEach((selector, index) => {
    if (document.querySelector(selector)) moments[index] ??= performance.now() / 1000;
})).observe(document, {childList: true, subtree: true});"""


def read_noise(path: Path) -> Noise:
    launches: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(
        lambda: defaultdict(list)
    )
    with path.open() as file:
        for row in (row for row in csv.DictReader(file) if row["kind"] == "short"):
            launches[row["case"]][row["launch"]].append(float(row["real_time_ns"]))
    return {case: [min(times) for times in own.values()] for case, own in launches.items()}


def record_noise(path: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="abreast-") as scratch, path.open("w") as file:
        source = Path(__file__).with_name("verdicts") / "suite.cpp"
        compiling = ["c++", "-O2", str(source), "-lbenchmark", "-lpthread", "-o", "suite"]
        subprocess.run(compiling, cwd=scratch, check=True)
        flags = ["--benchmark_min_time=0.004", "--benchmark_repetitions=2"]
        print("launch,kind,case,real_time_ns", file=file)
        for launch in range(1500):
            output = subprocess.check_output(
                ["./suite", *flags, "--benchmark_format=json"], cwd=scratch
            )
            for one in json.loads(output)["benchmarks"]:
                if one["run_type"] == "iteration":
                    print(launch, "short", one["name"], one["real_time"], sep=",", file=file)
            time.sleep(0.2)


def steps(noise: Noise, _: Path) -> None:
    from asv import step_detect

    def by_asv(values: list[float]) -> list[int]:
        return [level[0] for level in step_detect.detect_steps(values)[1:]]

    def by_abreast(values: list[float]) -> list[int]:
        return [step.at for step in own_steps.find(np.array(values))]

    for launches in (1, 4):
        tallies = {"Abreast": Counter[str](), "asv": Counter[str]()}
        chance = random.Random(launches)
        for record in [*noise.values()] * 40:
            start = chance.randrange(len(record) - 100 * launches)
            ends = range(start, start + 100 * launches, launches)
            values = [statistics.median(record[end : end + launches]) for end in ends]
            planted = chance.sample(range(10, 95, 10), chance.randrange(3))
            for at in planted:
                factor = (1 + chance.choice([0.03, 0.05, 0.1, 0.2, 0.5])) ** chance.choice([1, -1])
                values[at:] = [value * factor for value in values[at:]]
            for tally, detect in zip(tallies.values(), (by_abreast, by_asv), strict=True):
                found = detect(values)
                hits = sum(any(abs(at - one) <= 2 for one in found) for at in planted)
                tally.update(planted=len(planted), found=hits, false=len(found) - hits)
        for name, tally in tallies.items():
            print(f"100 commits of {launches} launch(es), {name}: {dict(tally)}")


def compared(record: list[float], factor: float, rule: Rule, chance: random.Random) -> Judgement:
    track, start = Track(rule), chance.randrange(len(record))
    for pair in range(MOST_PAIRS):
        for half, side in enumerate(chance.sample(SIDES, 2)):
            value = record[(start + 2 * pair + half) % len(record)] * factor ** SIDES.index(side)
            track.add(Row(1, 0, pair, side, Reading("case", TIME, "s", value, "lower")))
        if not track.is_open:
            break
    return judge(track)


def bisect(noise: Noise, _: Path) -> None:
    for width in (1, 3):
        outcomes, chance = Counter[str](), random.Random(width)
        for record in [*noise.values()] * 25:
            outcomes[_bisected(record, chance.randint(1, 64), width, chance)] += 1
        print(f"a 5% step in 64 commits, {width} at a time: {dict(outcomes)}")


def _bisected(record: list[float], culprit: int, width: int, chance: random.Random) -> str:
    if (whole := compared(record, 1.05, USUAL, chance)).verdict != "regressed":
        return "no slowdown seen"
    margin = search.margin(whole.change or 0)
    rule = Rule(margin, margin, USUAL.alpha)

    def judged(pairs: Sequence[tuple[int, int]]) -> list[bool | None]:
        factors = (1.05 if before < culprit <= after else 1 for before, after in pairs)
        return [search.IS_SLOW.get(compared(record, f, rule, chance).verdict) for f in factors]

    found = search.narrow(64, judged, width)
    if found.untold or not found.is_confirmed:
        return "a range"
    return "right" if found.bad == culprit else "wrong"


def stored(noise: Noise, _: Path) -> None:
    plain = Judgement("case", TIME, "s", "lower", "measured")
    for factor in (1, 1.1, 1.25, 1.5, 2):
        verdicts, chance = Counter[str](), random.Random(0)
        for record in [*noise.values()] * 500:
            first, second = (chance.randrange(len(record) - 14) for _ in SIDES)
            now = [value * factor for value in record[second : second + 14]]
            verdicts[apart.judge(plain, record[first : first + 7], now, USUAL).verdict] += 1
        shares = (f"{name} {n / verdicts.total():.1%}" for name, n in verdicts.most_common())
        print(f"stored numbers, {factor - 1:+.0%}:", ", ".join(shares))


def timed(folder: Path, *argv: str | Path) -> str:
    env = os.environ | {"ABREAST_STORE": str(folder / "store")}
    started = time.perf_counter()
    process = subprocess.Popen(argv, cwd=folder, env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{time.perf_counter() - started:.1f} s, {usage.ru_maxrss // 1024} MB"


def dashboard(noise: Noise, folder: Path) -> None:
    count, chance, records = 1000, random.Random(0), list(noise.values())
    stream = "".join(
        f"commit refs/heads/main\ncommitter bench <> {1_700_000_000 + 3600 * n} +0000\ndata 1\n.\n"
        for n in range(count)
    )
    subprocess.run(["git", "init", "-q", "--initial-branch=main"], cwd=folder, check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=stream.encode(), check=True)
    commits = subprocess.check_output(
        ["git", "rev-list", "--reverse", "main"], cwd=folder, text=True
    )
    series = []
    for case in range(count):
        record, start, step = (
            records[case % len(records)],
            chance.randrange(999),
            chance.randrange(3000),
        )
        series.append(
            [
                record[(start + n) % len(record)] * (1.2e-9 if n > step else 1e-9)
                for n in range(count)
            ]
        )
    names, archive = (
        [f"suite.time_case{case}" for case in range(count)],
        Archive(folder / "history"),
    )
    _set_up_asv(folder, names)
    for n, commit in enumerate(commits.split()):
        values, date = [float(f"{one[n]:.6g}") for one in series], 1_700_000_000 + 3600 * n
        points = [Point(name, TIME, "s", "lower", v) for name, v in zip(names, values, strict=True)]
        result = Result(
            platform="cpu", benchmark="b", variant="default", hardware="m", points=points
        )
        about = Commit(id=commit, subject=".", time=date)
        started = time.perf_counter()
        archive.add(Run(format=FORMAT, recorded=date, commit=about, scope="s", results=[result]))
        adding = time.perf_counter() - started
        theirs = {
            "version": 2,
            "commit_hash": commit,
            "env_name": "e",
            "date": date * 1000,
            "params": {"machine": "m"},
            "python": "3",
            "requirements": {},
            "env_vars": {},
            "result_columns": ["result", "params", "version"],
            "durations": {},
            "results": {name: [[v], [], "1"] for name, v in zip(names, values, strict=True)},
        }
        (folder / f"asv/m/{commit[:8]}-e.json").write_text(json.dumps(theirs))
    (folder / "c.yaml").write_text("history: history")
    print(f"adding the 1,000th run: {adding * 1000:.0f} ms")
    print("abreast history:", timed(folder, BIN / "abreast", "history", "--configfile=c.yaml"))
    print("asv publish:", timed(folder, BIN / "asv", "publish"))


def _set_up_asv(folder: Path, names: list[str]) -> None:
    (folder / "asv/m").mkdir(parents=True)
    each = {"params": [], "param_names": [], "type": "time", "unit": "seconds", "version": "1"}
    files = {
        "asv.conf.json": {"version": 1, "repo": ".", "branches": ["main"], "results_dir": "asv"},
        "asv/benchmarks.json": {
            "version": 2,
            **{n: {"name": n, "code": "", **each} for n in names},
        },
        "asv/m/machine.json": {"version": 1, "machine": "m"},
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))


def report(noise: Noise, folder: Path) -> None:
    from playwright.sync_api import sync_playwright

    chance = random.Random(0)
    (folder / "bench.sh").write_text('n=$(od -An -N1 -tu1 /dev/urandom); cp "out$((n % 8))" "$1"')
    subprocess.run(["git", "init", "-q", "--initial-branch=main"], cwd=folder, check=True)
    for side in range(2):
        for launch in range(8):
            values = (
                math.exp(chance.gauss(0, 0.003)) * (1 + side * (n % 50 == 0)) for n in range(10_000)
            )
            cases = [
                {"name": f"case{n // 10}/{2 ** (n % 10)}", "unit": "us", "value": v}
                for n, v in enumerate(values)
            ]
            (folder / f"out{launch}").write_text(json.dumps(cases))
        who = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
        for words in (("add", "."), (*who, "commit", "-qm", ".")):
            subprocess.run(["git", *words], cwd=folder, check=True)
    (folder / "c.yaml").write_text(
        "benchmarks: {b: {harness: json, command: 'sh bench.sh ${output}'}}"
    )
    timed(folder, BIN / "abreast", "compare", "HEAD~1", "HEAD", "--configfile=c.yaml")
    page_file = folder / "results/latest/report.html"
    print("writing 10,000 cases:", timed(folder, BIN / "abreast", "export", "html"))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.add_init_script(NOTING_MOMENTS)
        page.goto(page_file.resolve().as_uri(), wait_until="commit")
        page.wait_for_selector("#changes .main-svg")
        moments = page.evaluate("moments")
    size = page_file.stat().st_size / 1e6
    print(f"{size:.0f} MB; the table after {moments[0]:.1f} s, the chart after {moments[1]:.1f} s")


if __name__ == "__main__":
    parts: dict[str, Callable[[Noise, Path], None]] = {
        f.__name__: f for f in (steps, bisect, stored, dashboard, report)
    }
    if not Path(sys.argv[1]).exists():
        record_noise(Path(sys.argv[1]))
    for part in sys.argv[2:] or parts:
        with tempfile.TemporaryDirectory(prefix="abreast-") as scratch:
            parts[part](read_noise(Path(sys.argv[1])), Path(scratch))
