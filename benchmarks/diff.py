"""Times `abreast diff` and `abreast parse` beside Google Benchmark's compare.py.

python benchmarks/diff.py [--compare-py PATH]

The files are real: a program registers the cases, and the library runs each ten times.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

ABREAST = Path(sysconfig.get_path("scripts"), "abreast")
RUNS = 5
PROGRAM = r"""
#include <benchmark/benchmark.h>
#include <cstdlib>
#include <string>
int main(int argc, char** argv) {
  for (int i = 0; i < std::atoi(std::getenv("CASES")); ++i)
    benchmark::RegisterBenchmark(("BM_Sort<float>/" + std::to_string(i)).c_str(), [](auto& state) {
      for (auto _ : state) benchmark::ClobberMemory();
    })->Iterations(1000);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
"""


def record(program: Path, cases: int, repetitions: int, output: Path) -> Path:
    output.parent.mkdir(exist_ok=True)
    argv = [str(program), f"--benchmark_repetitions={repetitions}", f"--benchmark_out={output}"]
    subprocess.run(argv, env={"CASES": str(cases)}, capture_output=True, check=True)
    return output


def show(name: str, argv: Sequence[str | Path], runs: int = RUNS) -> None:
    seconds, peak = [], 0
    for _ in range(runs):
        started = time.perf_counter()
        with subprocess.Popen(argv, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{name} failed")
        seconds.append(time.perf_counter() - started)
        peak = max(peak, usage.ru_maxrss)
    print(
        f"| {name} | {statistics.median(seconds):.2f} s | {peak * 1024 / 1e6:.0f} MB |", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compare-py", default="/usr/share/benchmark/compare.py")
    peer = parser.parse_args().compare_py
    folder = Path(tempfile.mkdtemp())
    program = folder / "bench"
    argv = ["c++", "-O2", "-xc++", "-", "-o", str(program), "-lbenchmark", "-pthread"]
    subprocess.run(argv, input=PROGRAM, text=True, check=True)
    print("| Command | Median time | Peak memory |\n|---|--:|--:|")
    show("parse, 10 cases", [ABREAST, "parse", record(program, 10, 10, folder / "small")])
    for cases in (1000, 10_000):
        files = [record(program, cases, 10, folder / side) for side in ("old", "new")]
        show(f"diff, {cases:,} cases", [ABREAST, "diff", *files])
        if cases == 1000:
            show("compare.py, 1,000 cases", [sys.executable, peer, "benchmarks", *files], 3)
        sides = [folder / f"{side}-{cases}" for side in ("old", "new")]
        for path in (side / f"{launch}.json" for side in sides for launch in range(10)):
            record(program, cases, 1, path)
        show(f"diff, {cases:,} cases in 10 launches a side", [ABREAST, "diff", *sides], 3)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
