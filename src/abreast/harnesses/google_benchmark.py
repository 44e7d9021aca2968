"""Google Benchmark, through its JSON output."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from abreast.harnesses.content import Content, text
from abreast.harnesses.format import failed, measured, numbered, skipped, timed
from abreast.harnesses.harness import Ask, Harness, Invocation, Listed, Request
from abreast.harnesses.patterns import exact_pattern
from abreast.harnesses.units import base_unit
from abreast.verdicts.table import CPU_TIME, HEADLINES, TIME, Reading

Entry = dict[str, Any]

_NOT_COUNTERS = {
    *("family_index", "per_family_instance_index", "repetitions", "repetition_index"),
    *("threads", "iterations", "real_time", "cpu_time"),
}
_RATES = {"bytes_per_second": "B/s", "items_per_second": "items/s"}
_OLD_AGGREGATE = re.compile(r"(.*)_(mean|median|stddev|cv|BigO|RMS)")


class GoogleBenchmark(Harness):
    name = "google-benchmark"
    rank = 10
    cpp_sign = r"\bbenchmark::State\b|\bbenchmark/benchmark\.h\b|\bBENCHMARK_MAIN\b"
    case_seconds = 0.016
    length_flags = ("--benchmark_min_time",)

    def list_cases(self, ask: Ask, request: Request) -> dict[str, Listed]:
        # Since July 2026 the list follows the user's --benchmark_format.
        listing = ["--benchmark_list_tests=true", "--benchmark_format=console"]
        lines = ask(Invocation(listing)).splitlines()
        # What the program prints even when nothing matches is a banner, not a case.
        banner = ask(Invocation([*listing, "--benchmark_filter=^$"])).splitlines()
        noise = set(map(_without_numbers, banner))
        cases = numbered(line for line in lines if line and _without_numbers(line) not in noise)
        return dict.fromkeys(cases, Listed())

    def invocation(self, request: Request) -> Invocation:
        args = [f"--benchmark_out={request.output}", "--benchmark_out_format=json"]
        if request.cases is not None:
            args.append(f"--benchmark_filter={exact_pattern(request.cases)}")
        # Bare seconds: releases before 1.8 refuse a suffix.
        seconds = f"{request.case_seconds or self.case_seconds:g}"
        length = f"{request.iterations}x" if request.iterations else seconds
        args += request.unless_given({"--benchmark_min_time": length})
        if request.repetitions > 1 and not request.has_flag("--benchmark_repetitions"):
            args.append(f"--benchmark_repetitions={request.repetitions}")
        return Invocation(args)

    def recognises(self, content: Content) -> bool:
        return any(
            isinstance(found["benchmarks"], list) and not {"devices", "reason"} & found.keys()
            for found in content.objects("benchmarks")
        )

    def hardware(self, content: Content) -> str:
        context = content.objects("benchmarks")[0].get("context", {})
        caches = "/".join(str(cache["size"] >> 10) for cache in context.get("caches", []))
        return f"{context.get('num_cpus')} CPUs with caches of {caches} KiB" if caches else ""

    def readings(self, content: Content) -> Iterator[Reading]:
        for document in content.objects("benchmarks"):
            # Releases that name themselves, from 1.8.4 on, also take a number of iterations.
            takes_count = "library_version" in document.get("context", {})
            yield from entry_readings(document["benchmarks"], takes_count=takes_count)


def entry_readings(entries: Iterable[Entry], *, takes_count: bool = False) -> Iterator[Reading]:
    runs: defaultdict[tuple[str, object, object], dict[str, list[Entry]]] = defaultdict(dict)
    entries = list(entries)
    counts = {one["name"]: one.get("iterations") for one in entries if "run_type" not in one}
    for entry in entries:
        name, kind = _name_and_kind(entry, counts)
        if kind in ("iteration", "median", "mean"):
            run = name, entry.get("family_index"), entry.get("per_family_instance_index")
            runs[run].setdefault(kind, []).append(entry)
    # Cases of one name are launched together, and one's number may be far too many for another.
    takes_count &= len({name for name, *_ in runs}) == len(runs)
    for case, kinds in zip(numbered(name for name, *_ in runs), runs.values(), strict=True):
        # Aggregates are no samples, but they may be all that was reported.
        for entry in kinds.get("iteration") or kinds.get("median") or kinds["mean"]:
            yield from _readings(case, entry, takes_count)


def _without_numbers(line: str) -> str:
    return re.sub(r"\d+", "0", line)


def _name_and_kind(entry: Entry, counts: dict[str, object]) -> tuple[str, str]:
    """`counts` are the iterations of the rows that do not say their kind, by name."""
    name = text(entry["name"])
    if entry.get("run_type") == "iteration":
        return text(entry.get("run_name", name)), "iteration"
    if "aggregate_name" in entry:
        return text(entry["run_name"]), entry["aggregate_name"]
    suffixed = _OLD_AGGREGATE.fullmatch(name)
    if not suffixed:
        return name, "iteration"
    # A case of its own may end in _mean; aggregates come together, and share their count.
    mean, deviation = (counts.get(f"{suffixed[1]}_{kind}", kind) for kind in ("mean", "stddev"))
    is_aggregate = mean == deviation or suffixed[2] in ("BigO", "RMS")
    return (suffixed[1], suffixed[2]) if is_aggregate else (name, "iteration")


def _readings(case: str, entry: Entry, takes_count: bool) -> Iterator[Reading]:
    if problem := _problem(case, entry):
        yield problem
        return
    unit = base_unit(text(entry.get("time_unit", "ns")))
    if unit.metric != TIME:
        raise ValueError(f"{case} has the time unit '{unit.name}'")
    headline = timed(case, float(entry["real_time"]) * unit.factor)
    # A number would override the length that the case's own code asks for.
    if takes_count and entry.get("run_type") == "iteration" and "/min_time:" not in case:
        headline.iterations = int(entry.get("iterations", 0)) // int(entry.get("threads", 1))
    yield headline
    yield measured(case, CPU_TIME, "s", float(entry["cpu_time"]) * unit.factor, "lower")
    for key, value in entry.items():
        if key not in _NOT_COUNTERS and type(value) in (int, float):
            metric = f"counter {key}" if key in HEADLINES else text(key)
            direction = "higher" if key in _RATES else None
            yield measured(case, metric, _RATES.get(key, ""), float(value), direction)


def _problem(case: str, entry: Entry) -> Reading | None:
    """Such rows still carry times, and the program still exits with 0."""
    if entry.get("error_occurred"):
        return failed(case, text(entry.get("error_message") or "the case reported an error"))
    if entry.get("skipped"):
        return skipped(case, text(entry.get("skip_message") or "the case skipped itself"))
    if entry["real_time"] == 0 and entry["cpu_time"] == 0:
        return failed(case, "the case took no time, so it did not run or was optimised away")
    return None
