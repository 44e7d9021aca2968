"""Times what Abreast adds around the measuring, each beside its plain alternative.

.venv/bin/python benchmarks/overhead.py [rerun] [loop] [jobs] [parse] [slurm]

`slurm` needs a cluster, such as the one of tests/local-slurm.sh. Run it on an idle machine.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sysconfig.get_path("scripts"))
ABREAST = [str(BIN / "abreast"), "compare"]
SNAKEMAKE = [str(BIN / "snakemake"), "--snakefile", str(ROOT / "Snakefile"), "--cores=2", "compare"]

# Its values scatter so widely that no case is decided, and the loop runs to its budget.
NOISY_PROGRAM = r"""
#include <cstdio>
#include <cstdlib>
#include <random>
int main(int, char** argv) {
  std::minstd_rand random(std::random_device{}());
  FILE* out = std::fopen(argv[1], "w");
  for (int n = 0, cases = std::atoi(argv[2]); n < cases; ++n)
    std::fprintf(out, R"(%c{"name": "case%d", "unit": "ns", "value": %llu})",
                 n ? ',' : '[', n, 1ull << (random() % 60));
  std::fputs("]", out);
}
"""


def seconds(argv: Sequence[str], folder: Path) -> float:
    env = os.environ | {"ABREAST_STORE": str(folder / "store")}
    started = time.perf_counter()
    subprocess.run(argv, cwd=folder, env=env, check=True, capture_output=True)
    return time.perf_counter() - started


def medians(commands: dict[str, Sequence[str]], folder: Path, rounds: int) -> dict[str, float]:
    """Interleaved, after one round that is not timed."""
    times = [[seconds(argv, folder) for argv in commands.values()] for _ in range(rounds + 1)][1:]
    return dict(zip(commands, map(statistics.median, zip(*times, strict=True)), strict=True))


def example(folder: Path, variants: int = 1) -> None:
    for name in ("config", "examples"):
        shutil.copytree(ROOT / name, folder / name, dirs_exist_ok=True)
    if variants > 1:
        axis = ", ".join(f"v{n}: {{}}" for n in range(variants))
        config = folder / "config/config.yaml"
        more = f"    variants: {{n: {{{axis}}}}}\n    harness: json"
        config.write_text(config.read_text().replace("    harness: json", more))


def rerun(folder: Path) -> None:
    (folder / "bare.smk").write_text('rule a:\n    output: "a"\n    shell: "touch a"\n')
    bare = [str(BIN / "snakemake"), "--snakefile=bare.smk", "--cores=2"]
    for variants in (1, 30):
        example(folder, variants)
        times = medians({"bare": bare, "snakemake": SNAKEMAKE, "abreast": ABREAST}, folder, 15)
        ratios = (f"{name} {t:.2f} s ({t / times['bare']:.2f}x)" for name, t in times.items())
        print(f"unchanged rerun, {variants} result(s):", ", ".join(ratios))


def jobs(folder: Path) -> None:
    example(folder)
    seconds([*SNAKEMAKE[:-1], "build"], folder)
    for variants in (1, 30):
        example(folder, variants)
        total = seconds(ABREAST, folder)
        comparison = json.loads((folder / "results/latest/comparison.json").read_text())
        outside = total - comparison["measuring_seconds"]
        print(
            f"first run, built, {variants} result(s): {total:.1f} s, {outside:.1f} s not measuring"
        )


def loop(folder: Path) -> None:
    (folder / "source").mkdir()
    (folder / "source/noisy.cpp").write_text(NOISY_PROGRAM)
    subprocess.run(["c++", "-O2", "source/noisy.cpp", "-o", "noisy"], cwd=folder, check=True)
    (folder / "p").write_text("--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+1\n")
    for cases in (8, 70, 1000):
        command = ["${build}/noisy", "${output}", str(cases)]
        config = {
            "source": "source",
            "candidate": {"patch": "p"},
            "builds": {"b": {"shell": "c++ -O2 noisy.cpp -o ${build}/noisy"}},
            "benchmarks": {"b": {"build": "b", "harness": "json", "command": command}},
            "budget": "1s",
        }
        (folder / "loop.yaml").write_text(json.dumps(config))
        seconds([*ABREAST, "--configfile=loop.yaml"], folder)
        [result] = json.loads((folder / "results/latest/comparison.json").read_text())["results"]
        records = map(json.loads, Path(result["series"], "journal.jsonl").read_text().splitlines())
        *launches, last = [launch for r in records for launch in r.get("launches", [])][2:]
        ours = (last["started"] - launches[0]["started"]) / len(launches)
        between = ours - statistics.mean(launch["seconds"] for launch in launches)
        shell_loop = f"for n in $(seq 500); do ./noisy out {cases}; done"
        plain = seconds(["bash", "-c", shell_loop], folder) / 500
        print(
            f"a launch of {cases} cases: shell loop {plain * 1e3:.2f} ms, "
            f"Abreast {ours * 1e3:.2f} ms, of it {between * 1e3:.2f} ms between launches"
        )


def parse(folder: Path) -> None:
    for cases in (10, 10_000):
        times = {"run_type": "iteration", "real_time": 1.5, "cpu_time": 1.5, "time_unit": "ns"}
        entries = [{"name": f"case{n}", **times} for n in range(cases) for _ in range(10)]
        (folder / "out.json").write_text(json.dumps({"benchmarks": entries}, indent=2))
        commands: dict[str, Sequence[str]] = {
            "json.load": [sys.executable, "-c", "import json; json.load(open('out.json'))"],
            "abreast parse": [ABREAST[0], "parse", "out.json"],
        }
        found = (f"{name} {t:.2f} s" for name, t in medians(commands, folder, 5).items())
        print(f"{cases} cases of 10 repetitions:", ", ".join(found))


def slurm(folder: Path) -> None:
    on_cluster = [*SNAKEMAKE[:3], "--profile", str(ROOT / "slurm"), "compare"]
    times: dict[str, list[float]] = {"local": [], "slurm": []}
    for attempt in range(3):
        for name, argv in {"local": SNAKEMAKE, "slurm": on_cluster}.items():
            example(place := folder / f"{name}{attempt}")
            times[name].append(seconds(argv, place))
    local, cluster = map(statistics.median, times.values())
    print(
        f"the example from cold: {local:.1f} s, on Slurm {cluster:.1f} s (+{cluster - local:.1f} s)"
    )


if __name__ == "__main__":
    parts: dict[str, Callable[[Path], None]] = {
        f.__name__: f for f in (rerun, loop, jobs, parse, slurm)
    }
    for part in sys.argv[1:] or [name for name in parts if name != "slurm"]:
        with tempfile.TemporaryDirectory(prefix="abreast-") as scratch:
            parts[part](Path(scratch))
