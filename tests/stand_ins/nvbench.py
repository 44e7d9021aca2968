#!/usr/bin/env python3
"""Takes NVBench's options as strictly as NVBench does, and replays recorded states."""

import itertools
import json
import os
import re
import sys
from pathlib import Path

RECORDED = Path(os.environ["RECORDED"])
LISTING = (RECORDED / "nvbench-list.json").read_text()
WITH_VALUE = ["-a", "-b", "-d", "--json", "--stopping-criterion"]
WITH_VALUE += ["--min-time", "--max-noise", "--min-samples"]


def states(index, chosen):
    bench = json.loads(LISTING)["benchmarks"][int(index)]
    axes = {a["name"]: [v["input_string"] for v in a["values"]] for a in bench["axes"]}
    for name, power, value in chosen:
        is_float = name == "Ratio"
        assert name in axes
        axes[name] = [f"2^{value}" if power else f"{float(value):.5g}" if is_float else value]
    recorded = json.loads((RECORDED / "nvbench.json").read_text())["benchmarks"][int(index)]
    by_name = {
        state["name"].removeprefix("Device=0").strip(): state for state in recorded["states"]
    }
    for values in itertools.product(*axes.values()):
        state = by_name[" ".join(f"{k}={v}" for k, v in zip(axes, values, strict=True))]
        for summary in state["summaries"] or []:
            if "/time/" in summary["tag"] and "2^28" in state["name"]:
                field = summary["data"][0]
                field["value"] = str(float(field["value"]) * float(Path("factor").read_text()))
        yield {"name": bench["name"], "states": [state]}


with Path(os.environ["LAUNCH_LOG"]).open("a") as log:
    print(Path(sys.argv[0]).name, *sys.argv[1:], file=log)
words, options, groups = iter(sys.argv[1:]), {}, []
for word in words:
    if word in ("--jsonlist-benches", "--help"):
        print(LISTING if word == "--jsonlist-benches" else "--no-batch --stopping-criterion")
        sys.exit()
    assert word in WITH_VALUE or word == "--no-batch", word
    options[word] = next(words) if word in WITH_VALUE else None
    if word == "-b":
        groups.append((options[word], []))
    elif word == "-a":
        groups[-1][1].append(re.fullmatch(r"(.+?)(\[pow2\])?=(.+)", options[word]).groups())
benchmarks = [bench for group in groups for bench in states(*group)]
Path(options["--json"]).write_text(json.dumps({"devices": [], "benchmarks": benchmarks}))
