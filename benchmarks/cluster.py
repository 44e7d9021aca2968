"""Times comparisons on Slurm, beside a plain Snakemake workflow with one job a step.

.venv/bin/python benchmarks/cluster.py [matrix] [plain] [occupancy] [scale]

It needs a cluster with accounting, two GPUs of model a100 and room for two builds at once:
LOCAL_SLURM_DBD=1 LOCAL_SLURM_CPUS=8 tests/local-slurm.sh start. The benchmarks sleep, as a program
does that waits for its GPU, so that two cores can drive them. Run it on an idle machine.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sysconfig.get_path("scripts"))
GPUS, VARIANTS, BUILD_SECONDS = 2, 4, 10
LAUNCH_SECONDS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.8)
"""One for each benchmark."""
BENCH = """#!/bin/sh
sleep "$2"
echo '[{"name": "kernel", "unit": "ms", "value": '"$(cat value)"'}]' >"$1"
"""
# It is given the launches that Abreast needed, so that only the scheduling differs.
PLAIN = """
import json
LAUNCHES = json.load(open("launches.json"))
SIDES = {"baseline": "HEAD~1", "candidate": "HEAD"}
rule all:
    input: "out/report"
rule checkout:
    output: "out/{side}.checkout"
    params: revision=lambda w: SIDES[w.side]
    shell: "git worktree add -q --detach {wildcards.side} {params}; :>{output}"
rule configure:
    input: "out/{side}.checkout"
    output: touch("out/{side}.configure")
    shell: ":"
rule build:
    input: "out/{side}.configure"
    output: touch("out/{side}.build")
    shell: "sleep BUILD_SECONDS"
rule run:
    input: expand("out/{side}.build", side=SIDES)
    output: "out/{result}.run"
    params: pairs=lambda w: LAUNCHES[w.result][0] // 2, seconds=lambda w: LAUNCHES[w.result][1]
    resources: slurm_partition="gpu", gpu=1, gpu_model="a100"
    shell:
        "for n in $(seq {params.pairs}); do for side in baseline candidate; do"
        " (cd $side; ./bench.sh /dev/stdout {params.seconds}) | cat; done; done >{output}"
rule parse:
    input: "out/{result}.run"
    output: "out/{result}.parse"
    shell: "cp {input} {output}"
rule compare:
    input: "out/{result}.parse"
    output: "out/{result}.compare"
    shell: "cp {input} {output}"
rule report:
    input: expand("out/{result}.compare", result=LAUNCHES)
    output: "out/report"
    shell: "cat {input} >{output}"
""".replace("BUILD_SECONDS", str(BUILD_SECONDS))


def timed(folder: Path, *argv: str | Path) -> tuple[float, int, str]:
    """Seconds, the largest process's peak megabytes, and the output."""
    env = os.environ | {"ABREAST_STORE": str(folder.with_name("store"))}
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(argv, cwd=folder, env=env, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        log.seek(0)
        output = log.read()
    if status:
        sys.exit(output)
    return seconds, usage.ru_maxrss // 1024, output


def commit(folder: Path, value: int) -> None:
    (folder / "value").write_text(str(value))
    who = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
    for words in (("init",), ("add", "."), (*who, "commit", "-m", str(value))):
        subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)


def project(folder: Path, seconds: Sequence[float], platforms: int = 1) -> None:
    variants = {"n": {f"v{n}": {"env": {"N": n}} for n in range(VARIANTS)}}
    card = {"gpu": {"arch": 80}, "slurm": {"gpu_model": "a100"}, "env": {"P": "${matrix.p}"}}
    config = {
        "platforms": {"a100": {"matrix": {"p": [*range(platforms)]}, **card}},
        "builds": {"lib": {"shell": f"sleep {BUILD_SECONDS}"}},
        "benchmarks": {
            f"b{index}": {
                "build": "lib",
                "harness": "json",
                "command": ["./bench.sh", "${output}", str(one)],
                "variants": variants,
            }
            for index, one in enumerate(seconds)
        },
    }
    (folder / "config").mkdir(parents=True)
    (folder / "config/config.yaml").write_text(json.dumps(config))
    (folder / "bench.sh").write_text(BENCH)
    (folder / "bench.sh").chmod(0o755)
    commit(folder, 10)
    commit(folder, 20)


def jobs_of(folder: Path, fields: str) -> list[list[str]]:
    argv = ["squeue", "--noheader", "--states=all", f"--format=%Z {fields}"]
    listing = subprocess.check_output(argv, env=os.environ | {"SLURM_TIME_FORMAT": "%s"}, text=True)
    return [rest for place, *rest in map(str.split, listing.splitlines()) if place == str(folder)]


def compare(folder: Path) -> tuple[float, Any]:
    seconds, _, _ = timed(folder, BIN / "abreast", "compare", "--profile=slurm")
    return seconds, json.loads((folder / "results/latest/comparison.json").read_text())


def matrix(folder: Path) -> Any:
    project(folder, LAUNCH_SECONDS)
    for name, builds, value in (("first run", 2, 30), ("next commit", 1, 40)):
        seconds, comparison = compare(folder)
        bound = BUILD_SECONDS + comparison["measuring_seconds"] / GPUS
        print(
            f"{name}, {builds} build(s): {seconds:.1f} s, {seconds / bound:.2f}x the lower bound "
            f"of {bound:.1f} s"
        )
        commit(folder, value)
    return comparison


def plain(folder: Path) -> None:
    results = matrix(folder)["results"]
    launches = {
        f"{one['benchmark']}-{one['variant']}": (
            one["launches"],
            LAUNCH_SECONDS[int(one["benchmark"][1:])],
        )
        for one in results
    }
    (folder / "launches.json").write_text(json.dumps(launches))
    (folder / "Snakefile").write_text(PLAIN)
    # The stock executor drops SLURM_CONF before it calls srun.
    (folder / "srun").write_text(
        f'#!/bin/sh\nSLURM_CONF={os.environ["SLURM_CONF"]} exec {shutil.which("srun")} "$@"\n'
    )
    (folder / "srun").chmod(0o755)
    os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"
    seconds, _, _ = timed(folder, BIN / "snakemake", "--executor=slurm", "--jobs=100")
    print(f"plain Snakemake: {seconds:.1f} s")


def occupancy(folder: Path) -> None:
    project(folder, LAUNCH_SECONDS * 2)
    _, comparison = compare(folder)
    time.sleep(2)  # Until Slurm has noted their ends.
    held = [int(end) - int(start) for p, start, end in jobs_of(folder, "%P %S %e") if p == "gpu"]
    inside = comparison["measuring_seconds"]
    print(f"GPU jobs of {held} s: {inside:.1f} s inside benchmarks, {inside / sum(held):.1%}")


def scale(folder: Path) -> None:
    project(folder, [0] * 50, platforms=10)
    (config := folder / "config/config.yaml").write_text(
        config.read_text().replace("sleep 10", ":")
    )
    for name, argv in {
        "abreast plan": (BIN / "abreast", "plan", "--profile=slurm"),
        "snakemake --dry-run": (
            *(BIN / "snakemake", "--dry-run", "--quiet"),
            *(f"--snakefile={ROOT / 'Snakefile'}", f"--profile={ROOT / 'slurm'}"),
        ),
        "the whole comparison": (BIN / "abreast", "compare", "--profile=slurm"),
        "an unchanged rerun": (BIN / "abreast", "compare", "--profile=slurm"),
    }.items():
        seconds, megabytes, _ = timed(folder, *argv)
        jobs = len(jobs_of(folder, "%i"))
        print(f"2,000 results, {name}: {seconds:.1f} s, {megabytes} MB, {jobs} recent jobs")


if __name__ == "__main__":
    parts: dict[str, Callable[[Path], object]] = {
        f.__name__: f for f in (matrix, plain, occupancy, scale)
    }
    for part in sys.argv[1:] or ["plain", "occupancy", "scale"]:
        with tempfile.TemporaryDirectory(prefix="abreast-") as scratch:
            parts[part](Path(scratch, "project"))
