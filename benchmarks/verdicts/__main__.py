"""Plants known changes, and measures false alarms, detection and time for Abreast and its peers.

    .venv/bin/python benchmarks/verdicts [errors] [speed] [changes] [live]

It needs a C++ compiler, Google Benchmark with its compare.py, scipy and Go, and an idle machine.
It first records new noise, so that nothing can have been tuned to it.
"""

import argparse
import functools
import random
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import live
import peers
import replay
import suite
import tape
from figures import mean_seconds, print_table, rate, share
from replay import Outcome, Scenario

RECORDED = ("quiet", "loaded")
NOISES = (*RECORDED, "drift", "two modes")
PEER_FALSE_RATE = 0.01
SUITES = {
    "mixed": Scenario(change=0.05),
    "steady": Scenario(suite.STEADY, 0.05),
    "mixed, less `stack`": Scenario(suite.MIXED[:-1], 0.05),
    "mixed, 0.2 s start-up": Scenario(change=0.05, startup=0.2),
}
Rows = Iterator[Sequence[object]]


@functools.cache
def _tape(folder: Path, noise: str) -> tape.Tape:
    if noise in RECORDED:
        return tape.read(folder / f"{noise}.json")
    overlay = tape.with_drift if noise == "drift" else tape.with_two_modes
    return overlay(_tape(folder, "quiet"), random.Random(noise))


def _trial(folder: Path, noise: str, scenario: Scenario, number: int) -> Outcome:
    return replay.trial(_tape(folder, noise), scenario, number)


def _tune(folder: Path, trials: int, noise: str, way: str, kinds: Sequence[str]) -> peers.Tuned:
    return peers.Benchstat(folder).tune(_tape(folder, noise)[way], kinds, trials, PEER_FALSE_RATE)


@dataclass
class Study:
    folder: Path
    trials: int
    live_trials: int
    programs: dict[str, Path]
    benchstat: peers.Benchstat
    _outcomes: dict[tuple[str, Scenario], list[Outcome]] = field(default_factory=dict)
    _tuned: dict[tuple[str, str, Sequence[str]], peers.Tuned] = field(default_factory=dict)

    def outcomes(self, noise: str, scenario: Scenario, trials: int = 0) -> list[Outcome]:
        if (noise, scenario) not in self._outcomes:
            one = functools.partial(_trial, self.folder, noise, scenario)
            with ProcessPoolExecutor() as pool:
                found = pool.map(one, range(trials or self.trials), chunksize=5)
                self._outcomes[noise, scenario] = list(found)
        return self._outcomes[noise, scenario]

    def tune(self, ways: Sequence[str], suites: Sequence[Sequence[str]]) -> None:
        keys = [(n, w, kinds) for kinds in suites for n in RECORDED for w in ways]
        keys = [key for key in keys if key not in self._tuned]
        with ProcessPoolExecutor() as pool:
            found = [pool.submit(_tune, self.folder, self.trials, *key) for key in keys]
        self._tuned |= {key: one.result() for key, one in zip(keys, found, strict=True)}

    def errors(self) -> None:
        header = ["Noise", "False reports, 8 cases", "The same, 1,016 cases in 4 jobs"]
        header += ["Unchanged called so", "+5% called unchanged", "Interval holds +5%"]
        print_table("Error rates", header, self._error_rows())

    def _error_rows(self) -> Rows:
        def row(name: str, noises: Sequence[str]) -> Sequence[object]:
            large = Scenario(kinds=suite.MIXED, copies=35, results=4)
            same = [o for n in noises for o in self.outcomes(n, Scenario())]
            many = [o for n in noises for o in self.outcomes(n, large, self.trials // len(NOISES))]
            slower = [o.planted for n in noises for o in self.outcomes(n, SUITES["mixed"])]
            return [
                name,
                share(o.false_alarms > 0 for o in same),
                share(o.false_alarms > 0 for o in many),
                rate(sum(o.unchanged for o in same), sum(o.untouched for o in same)),
                share(found.verdict == "unchanged" for found in slower),
                share((found.low or -1) <= 0.05 <= (found.high or 0) for found in slower),
            ]

        yield from (row(noise, [noise]) for noise in NOISES)
        yield row("all", NOISES)

    def speed(self) -> None:
        self.tune(list(tape.PEER_SECONDS), list(dict.fromkeys(s.kinds for s in SUITES.values())))
        header = ["Suite", "Noise", "Abreast, to 90%", "Abreast, to the end (detects)"]
        header += [f"{way} (launches; false reports): ratios" for way in tape.PEER_SECONDS]
        print_table("Time of the whole report, with +5% in one case", header, self._speed_rows())

    def _speed_rows(self) -> Rows:
        for (name, scenario), noise in ((s, n) for s in SUITES.items() for n in RECORDED):
            outcomes = self.outcomes(noise, scenario)
            detected = [o.planted.verdict == "regressed" for o in outcomes]
            # The least budget that detects 90%, and what reports take under it.
            needs = (o.decided_after if o.planted.verdict == "regressed" else 1e9 for o in outcomes)
            budget = sorted(needs)[int(0.9 * len(outcomes))]
            times = [min(o.seconds, budget) for o in outcomes], [o.seconds for o in outcomes]
            row = [name, noise, mean_seconds(times[0]) if budget < 1e9 else "not reached"]
            row.append(f"{mean_seconds(times[1])} ({statistics.fmean(detected):.1%})")
            for way in tape.PEER_SECONDS:
                tuned = self._tuned[noise, way, scenario.kinds]
                launch = peers.launch_seconds(_tape(self.folder, noise)[way], scenario.kinds)
                seconds = 2 * tuned.launches * (launch + scenario.startup)
                ratios = ", ".join(f"{seconds / statistics.fmean(ours):.1f}x" for ours in times)
                over = "over " if tuned.detections < 0.9 * self.trials else ""
                effort = f"{tuned.launches}; {tuned.false_reports / self.trials:.1%}"
                row.append(f"{over}{seconds:.3g} s ({effort}): {ratios}")
            yield row

    def changes(self) -> None:
        self.tune(["benchstat"], [suite.MIXED])
        header = ["Planted", "Noise", "Regressed", "Unchanged", "Interval holds", "Time"]
        print_table("Other changes", [*header, "benchstat, as tuned for +5%"], self._change_rows())
        rows = []
        for noise in RECORDED:
            mode = [o.planted for o in self.outcomes(noise, Scenario(suite.STEADY, 0.3, 0.2))]
            late = self.outcomes(noise, Scenario(suite.STEADY, 0.1, shows_from=0.01))
            costly = self.outcomes(noise, Scenario(change=1, startup=2))
            rows.append(
                [
                    noise,
                    share(found.verdict == "regressed" for found in mode),
                    share(found.verdict == "unchanged" for found in mode),
                    share(o.planted.verdict == "regressed" for o in late),
                    share(o.planted.verdict == "regressed" and o.its_launches <= 8 for o in costly),
                ]
            )
        header = ["Noise", "+30% in a fifth of launches: regressed", "unchanged"]
        header += ["+10% that only long launches show: regressed"]
        header += ["A doubling with 2 s launches, decided within 8 a side"]
        print_table(
            "A new mode and a rare stall, in steady cases; and costly launches", header, rows
        )

    def _change_rows(self) -> Rows:
        for change, noise in ((c, n) for c in (0.005, 0.02, 0.05, 0.1, 1) for n in RECORDED):
            outcomes = self.outcomes(noise, Scenario(change=change))
            planted = [o.planted for o in outcomes]
            tuned = self._tuned[noise, "benchstat", suite.MIXED]
            reel = _tape(self.folder, noise)["benchstat"]
            theirs = self.benchstat.detections(
                reel, suite.MIXED, tuned.launches, tuned.level, change, self.trials
            )
            yield [
                f"{change:+.1%}",
                noise,
                share(found.verdict == "regressed" for found in planted),
                share(found.verdict == "unchanged" for found in planted),
                share((found.low or -1) <= change <= (found.high or 0) for found in planted),
                mean_seconds([o.seconds for o in outcomes]),
                rate(theirs, self.trials),
            ]

    def live(self) -> None:
        self.tune(list(tape.PEER_SECONDS), [suite.MIXED])
        header = ["Noise", "Tool", "False reports", "False alarms beside changes"]
        header += ["+2%", "+5%", "+10%", "+100%", "Time"]
        print_table("Live; benchstat gets Abreast's time", header, self._live_rows())

    def _live_rows(self) -> Rows:
        cases = suite.MIXED
        # Every other trial plants nothing. The changes go round the cases.
        plans = [
            {cases[(n // 2 + k) % len(cases)]: p for k, p in enumerate((2, 5, 5, 10, 100)) if n % 2}
            for n in range(self.live_trials)
        ]
        for noise in RECORDED:
            levels = {way: self._tuned[noise, way, cases].level for way in tape.PEER_SECONDS}
            with suite.load(noise == "loaded"):
                trials = [
                    live.trial(self.folder, self.programs, self.benchstat, levels, plan)
                    for plan in plans
                ]
                # A replay cannot show a bias that sticks to one side's files, so add real runs.
                more = [live.abreast(self.folder, {}) for _ in range(2 * self.live_trials)]
            for tool in trials[0]:
                reports = [trial[tool] for trial in trials] + (more if tool == "Abreast" else [])
                yield [noise, tool, *live.tally(reports)]


def main() -> None:
    parts = ["errors", "speed", "changes", "live"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts, help=f"any of {', '.join(parts)}")
    parser.add_argument("--trials", type=int, default=1000, help="for each replayed figure")
    parser.add_argument("--live-trials", type=int, default=6, help="for each kind of noise")
    parser.add_argument("--record", type=float, default=300, help="seconds of each kind of noise")
    parser.add_argument(
        "--keep", type=Path, help="a folder to keep the noise in, and reuse it from"
    )
    options = parser.parse_args()
    if unknown := {*options.parts} - {*parts}:
        parser.error(f"no part {unknown.pop()}")
    with tempfile.TemporaryDirectory(prefix="abreast-") as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        programs, benchstat = suite.build(folder), peers.Benchstat(folder)
        for noise in RECORDED:
            if not (path := folder / f"{noise}.json").exists():
                with suite.load(noise == "loaded"):
                    tape.save(tape.record(programs, options.record), path)
        study = Study(folder, options.trials, options.live_trials, programs, benchstat)
        for part in options.parts:
            getattr(study, part)()


if __name__ == "__main__":
    main()
