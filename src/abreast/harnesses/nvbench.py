"""NVBench, through its JSON output."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from abreast.errors import did_you_mean
from abreast.harnesses.content import ONLY_FILE, Content, text
from abreast.harnesses.format import failed, measured, numbered, skipped, timed
from abreast.harnesses.harness import (
    Ask,
    Harness,
    Invocation,
    Listed,
    ListingError,
    Request,
    values_of,
    without_options,
)
from abreast.verdicts.table import CPU_TIME, Reading

Entry = dict[str, Any]
Specs = dict[str, tuple[str, str]]
"""By axis: the flags and the values that -a gives it."""

AXIS, _BENCHMARK, _DEVICE = ("-a", "--axis"), ("-b", "--benchmark"), ("-d", "--device", "--devices")
_AXIS_SPEC = re.compile(r"\s*([^\[=]+?)\s*(?:\[\s*(\w*)\s*\])?\s*=\s*(.+?)\s*")
_MOST_STATES = 100_000
# Its times count the kernels alone, not the flushes and waits between them.
_KERNEL_SHARE = 1 / 4
_HEADLINES = ("nv/cold/time/gpu/mean", "Average GPU Time (Cold)", "nv/cpu_only/time/cpu/mean")
_METRICS = {
    (CPU_TIME, "s", "lower"): ("nv/cold/time/cpu/mean", "Average CPU Time (Cold)"),
    ("batch_time", "s", "lower"): ("nv/batch/time/gpu/mean", "Average GPU Time (Batch)"),
    ("items_per_second", "items/s", "higher"): ("nv/cold/bw/item_rate", "Element Throughput"),
    ("bytes_per_second", "B/s", "higher"): (
        "nv/cold/bw/global/bytes_per_second",
        "Average Global Memory Throughput",
    ),
}


class NVBench(Harness):
    name = "nvbench"
    rank = 11
    cpp_sign: str | None = r"\bNVBENCH_BENCH"
    case_seconds = 0.016
    length_flags = (
        *("--min-time", "--max-noise", "--min-samples", "--stopping-criterion"),
        *("--max-angle", "--min-r2", "--target-samples"),
    )

    def list_cases(self, ask: Ask, request: Request) -> dict[str, Listed]:
        """The listing ignores -a and -b, so they are applied here."""
        if any(not device.isdigit() for device in values_of(request.words, *_DEVICE)):
            raise ListingError("a result is measured on one device. Give -d one number")
        listing = Content({ONLY_FILE: ask(self._query("--jsonlist-benches")).encode()})
        benches = [
            bench for found in listing.objects("benchmarks") for bench in found["benchmarks"]
        ]
        options = _options(ask(self._query("--help")), request)
        chosen = _chosen(benches, request.words)
        self.check_axes(chosen)
        cases = {}
        for bench, specs in chosen:
            for state, axes in self._states(bench, specs):
                args = ("-b", str(bench["index"]), *options, *axes)
                cases[_case(bench["name"], 0, state), bench["index"]] = Listed(args)
        names = [name for name, _ in cases]
        if len(set(names)) < len(names):
            twin = next(name for name in names if names.count(name) > 1)
            raise ListingError(f"two benchmarks both have the case '{twin}'. Rename one")
        return dict(zip(names, cases.values(), strict=True))

    def invocation(self, request: Request) -> Invocation:
        args = ["--json", str(request.output)]
        args += [] if request.has_flag(*_DEVICE) else ["-d", "0"]
        seconds = (request.case_seconds or self.case_seconds) * request.repetitions * _KERNEL_SHARE
        # Abreast's pairs deal with noise, so a launch need not wait for it to settle.
        length = ["--min-time", f"{seconds:g}", "--max-noise", "1000", "--min-samples", "5"]
        for listed in (request.cases or {}).values():
            args += [*listed.args, *(length if self.takes_length(request.words) else [])]
        return Invocation(args, keep=self.passed_on)

    def passed_on(self, words: Sequence[str]) -> list[str]:
        return without_options(words, *AXIS, *_BENCHMARK)

    def check_axes(self, chosen: list[tuple[Entry, Specs]]) -> None:
        """A benchmark that lacks an axis runs whole, but an axis that all lack is a mistake."""
        known = [axis["name"] for bench, _ in chosen for axis in bench["axes"] or []]
        for name in (name for _, specs in chosen for name in specs if name not in known):
            advice = did_you_mean(name, known) if known else "Remove it"
            raise ListingError(f"-a: there is no axis '{name}'. {advice}".rstrip("."))

    def axis_values(self, axis: Entry) -> list[Entry]:
        """Those that run where -a does not name the axis."""
        return list(axis["values"])

    def recognises(self, content: Content) -> bool:
        return bool(content.objects("devices", "benchmarks"))

    def hardware(self, content: Content) -> str:
        found = content.objects("devices", "benchmarks")[0]
        used = {device for bench in found["benchmarks"] for device in bench.get("devices") or []}
        return ", ".join(text(d["name"]) for d in found["devices"] or [] if d["id"] in used)

    def readings(self, content: Content) -> Iterator[Reading]:
        for document in content.objects("benchmarks"):
            states = [(b["name"], *s) for b in document["benchmarks"] or [] for s in _states_of(b)]
            # A device's number depends on what was visible, so only their order counts.
            devices = sorted({device for _, device, _, _ in states if device is not None})
            names = (
                _case(text(bench), 0 if device is None else devices.index(device), axes)
                for bench, device, axes, _ in states
            )
            for case, (*_, state) in zip(numbered(names), states, strict=True):
                yield from _readings(case, state)

    def _query(self, flag: str) -> Invocation:
        return Invocation([flag], keep=self.passed_on)

    def _states(self, bench: Entry, specs: Specs) -> Iterator[tuple[str, list[str]]]:
        """Each one's name, and the arguments that run it."""
        choices = []
        # Names list the type axes first.
        for axis in sorted(bench["axes"] or [], key=lambda axis: axis["type"] != "type"):
            if axis["name"] in specs:
                flags, values = specs[axis["name"]][0], _expand(axis, specs[axis["name"]][1])
            else:
                # A float's input string is rounded.
                key = "value" if axis["type"] == "float64" else "input_string"
                flags, values = axis["flags"], [str(v[key]) for v in self.axis_values(axis)]
            choices.append([_choice(axis, flags, value) for value in dict.fromkeys(values)])
        if math.prod(map(len, choices)) > _MOST_STATES:
            raise ListingError(f"'{bench['name']}' has over {_MOST_STATES:,} states. Narrow -a")
        for state in itertools.product(*choices):
            yield " ".join(name for name, _ in state), [arg for _, args in state for arg in args]


def _case(benchmark: str, device: int, axes: str) -> str:
    return f"{benchmark} | Device={device} {axes}".rstrip()


def _options(manual: str, request: Request) -> list[str]:
    """Those that only some releases take."""
    wanted = {
        # Code that chose another criterion would refuse --min-time.
        ("--stopping-criterion", "stdrel"): not request.has_flag(*NVBench.length_flags),
        ("--no-batch",): not request.has_flag("--batch-target-time"),
    }
    return [
        word for words, is_due in wanted.items() if is_due and words[0] in manual for word in words
    ]


def _chosen(benches: list[Entry], words: Sequence[str]) -> list[tuple[Entry, Specs]]:
    """The benchmarks to run, each with its own axes."""
    for_all: Specs = {}
    named: list[tuple[Entry, Specs]] = []
    for flag, value in itertools.pairwise(words):
        if flag in _BENCHMARK:
            bench = next((b for b in benches if value in (b["name"], str(b["index"]))), None)
            if bench is None:
                advice = did_you_mean(value, [b["name"] for b in benches])
                raise ListingError(f"-b: there is no benchmark '{value}'. {advice}".rstrip("."))
            named.append((bench, dict(for_all)))
        elif flag in AXIS:
            if not (spec := _AXIS_SPEC.fullmatch(value)):
                raise ListingError(f"-a: '{value}' is no axis. Write it like 'Size[pow2]=[20,24]'")
            (named[-1][1] if named else for_all)[spec[1]] = spec[2] or "", spec[3]
    return named or [(bench, for_all) for bench in benches]


def _expand(axis: Entry, spec: str) -> list[str]:
    """A value, a list like [1,2], or a range like [1:9:2]."""
    inner = spec[1:-1] if spec.startswith("[") and spec.endswith("]") else spec
    values = [value.strip() for value in inner.split(",")]
    if axis["type"] == "type":
        known = [value["input_string"] for value in axis["values"]]
        for value in values:
            if value not in known:
                advice = did_you_mean(value, known).rstrip(".")
                raise ListingError(f"-a: {axis['name']} has no type '{value}'. {advice}")
    if axis["type"] not in ("int64", "float64"):
        return values
    kind = int if axis["type"] == "int64" else float
    try:
        if ":" not in inner:
            return [str(kind(value)) for value in values]
        start, stop, step = [*map(kind, inner.split(":")), 1][:3]
        count = min(math.floor((stop - start) / step + 1e-9) + 1, _MOST_STATES + 1)
        return [str(start + index * step) for index in range(count)]
    except (ValueError, ArithmeticError):
        raise ListingError(f"-a: {axis['name']} takes numbers, not '{spec}'") from None


def _choice(axis: Entry, flags: str, value: str) -> tuple[str, list[str]]:
    """How a state's name spells one value of an axis, and the arguments that select it."""
    name = axis["name"]
    shown = f"2^{value}" if flags == "pow2" else value
    shown = f"{float(value):.5g}" if axis["type"] == "float64" else shown
    # NVBench has no way to quote these. All values of the axis run then, and one is read.
    if re.search(r"[\[:]", name) or not re.fullmatch(r"(?! )[^\[\],:]+(?<! )", value):
        return f"{name}={shown}", []
    return f"{name}={shown}", ["-a", f"{name}[{flags}]={value}" if flags else f"{name}={value}"]


def _states_of(bench: Entry) -> Iterator[tuple[int | None, str, Entry]]:
    states = bench["states"] or []
    if not isinstance(states, dict):
        states = {state.get("name", state.get("description")): state for state in states}
    for name, state in states.items():
        device = re.match(r"Device=(\d+) ?", text(name))
        yield (int(device[1]), name[device.end() :], state) if device else (None, name, state)


def _readings(case: str, state: Entry) -> Iterator[Reading]:
    if state.get("is_skipped"):
        reason = text(state.get("skip_reason", "the case skipped itself"))
        # That is how an exception shows; the program still exits with 0.
        yield (failed if reason.startswith("Unexpected error") else skipped)(case, reason)
        return
    summaries = state["summaries"] or {}
    if not isinstance(summaries, dict):
        summaries = {summary.get("tag") or summary["name"]: summary for summary in summaries}
    if (seconds := _first_value(summaries, _HEADLINES)) is None:
        yield failed(case, "NVBench kept no sample, as happens when the GPU is throttled")
        return
    yield timed(case, seconds)
    for (metric, unit, direction), tags in _METRICS.items():
        if (value := _first_value(summaries, tags)) is not None:
            yield measured(case, metric, unit, value, direction)


def _first_value(summaries: Entry, tags: Sequence[str]) -> float | None:
    for summary in filter(None, map(summaries.get, tags)):
        listed = summary.get("data") or summary.get("values")
        fields = {field["name"]: field for field in listed} if listed else summary
        return float(fields["value"]["value"])
    return None
