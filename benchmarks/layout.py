"""Counts the alarms that no-op edits raise by moving code, with and without each remedy.

.venv/bin/python benchmarks/layout.py CONFIG WORK EDIT... [--remedy NAME]... [--budget TIME]

CONFIG has a git repository as its source, and one benchmark with a cmake or cargo build whose own
libraries are static. WORK keeps builds and results, so a second run continues; use another after
changing CONFIG or --layouts, or to add a shuffling remedy. An EDIT is one of:

  FILE        adds an unused function to a C, C++ or Rust file
  FILE:LINE   adds never-taken branches after a line, which must be in a function that is not timed
  control     changes nothing: the same bytes in another file
  NAME.patch  a real change, which is shown but not counted

To save time, this script builds incrementally and Abreast's build only copies the executables.
Shuffling needs lld.
"""

import argparse
import json
import os
import random
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import sysconfig
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

ABREAST = [str(Path(sysconfig.get_path("scripts"), "abreast")), "compare"]
ALARMS = ("regressed", "improved")
Case = dict[str, Any]


@dataclass(frozen=True)
class Remedy:
    c: str = ""
    rust: str = ""
    shuffles: bool = False
    start: str = "exec"


C, RUST = "-falign-functions=64", "-Cllvm-args=-align-all-functions=6"
REMEDIES = {
    "none": Remedy(),
    "no-aslr": Remedy(start="PAD=$(printf '%*s' $((RANDOM % 4096)) '') exec setarch -R"),
    "functions": Remedy(C, RUST),
    "loops": Remedy(f"{C} -falign-loops=64", f"{RUST} -Cllvm-args=-align-all-nofallthru-blocks=6"),
    "shuffle": Remedy("-ffunction-sections", shuffles=True),
    "functions+shuffle": Remedy(f"{C} -ffunction-sections", RUST, shuffles=True),
}
# Links as asked, then once more for each seed, and notes the CPU time of those links.
LINK = """"$@" || exit
for word; do [[ $last == -o ]] && out=$word; last=$word; done
[[ $out =~ cmTC_|CompilerId|build_script_|\\.so ]] && exit
TIMEFORMAT='%U %S'
{ time for seed in $(seq $LAYOUTS); do
  "$@" -fuse-ld=lld "-Wl,--shuffle-sections=.text*=$seed" -o "$out.$seed" || exit
done 2>&3; } 3>&2 2>>"$LINK_TIMES"
"""


def run(*argv: str | Path, cwd: Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(argv, cwd=cwd, env=os.environ | (env or {}), capture_output=True)
    if done.returncode:
        sys.exit(f"{argv[0]} failed:\n{(done.stdout + done.stderr).decode()[-4000:]}")
    return done.stdout.decode()


def script(path: Path, body: str) -> str:
    path.write_text(f"#!/bin/bash\n{body}\n")
    path.chmod(0o755)
    return str(path)


def cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def edit_file(source: Path, edit: str, chance: random.Random) -> None:
    name, _, line = edit.partition(":")
    path, is_rust = source / name, name.endswith(".rs")
    body = ""
    for n in range(1, 1 + round(2 ** chance.uniform(0, 4))):
        message = f"state {n} is {'very ' * chance.randrange(20)}unexpected"
        c = f'{{ static volatile int v; if (v == {n}) __builtin_printf("{message} %d", v); }}\n'
        rust = f'if core::hint::black_box(0) == {n} {{ panic!("{message}"); }}\n'
        body += rust if is_rust else c
    lines = path.read_text().splitlines(keepends=True)
    if line:
        lines.insert(int(line), body)
    elif is_rust:  # The linker would drop a function that nothing keeps.
        lines.append(f"fn unused() {{\n{body}}}\n#[used]\nstatic UNUSED: fn() = unused;\n")
    else:
        gaps = [n + 2 for n in range(len(lines)) if lines[n : n + 2] == ["}\n", "\n"]]
        function = f"__attribute__((used)) void layout_unused() {{\n{body}}}\n"
        lines.insert(chance.choice(gaps or [len(lines)]), function)
    path.write_text("".join(lines))


class Study:
    def __init__(self, config: Path, work: Path, layouts: int, remedies: list[str]) -> None:
        self.config = yaml.load(config.read_text(), yaml.BaseLoader)
        [self.benchmark] = self.config["benchmarks"].values()
        self.recipe = self.config["builds"][self.benchmark["build"]]
        self.work, self.source, self.layouts = work, work / "source", layouts
        is_rust = "cargo" in self.recipe
        self.flags = {n: REMEDIES[n].rust if is_rust else REMEDIES[n].c for n in remedies}
        if not self.source.exists():
            run("git", "clone", self.config["source"], self.source, cwd=Path.cwd())

    def folder(self, remedy: str) -> Path:
        """Remedies with the same flags share their builds."""
        return self.work / f"flags{self.flags[remedy].replace(' ', '').replace('=', '')}"

    def compile(self, remedy: str) -> Path:
        folder, flags = self.folder(remedy), self.flags[remedy]
        build, link = folder / "build", script(folder / "link", LINK)
        shuffles = any(REMEDIES[n].shuffles for n, same in self.flags.items() if same == flags)
        env = {"LAYOUTS": str(self.layouts * shuffles), "LINK_TIMES": str(folder / "link-times")}
        env |= self.recipe.get("env", {})
        if "cargo" in self.recipe:
            flags += " -Clinker=" + script(folder / "cc", f'exec {link} cc "$@"')
        # A wrapper leaves the project's and the user's flags in force.
        wrapper = script(folder / "wrapper", f'exec "$1" {flags} "${{@:2}}"')
        if "cargo" in self.recipe:
            env |= {"RUSTC_WRAPPER": wrapper, "CARGO_TARGET_DIR": str(build)}
            argv = ["cargo", "bench", "--no-run", "--message-format=json-render-diagnostics"]
            argv += [f"--features={f}" for f in (self.recipe["cargo"] or {}).get("features", [])]
            argv += [f"--bench={self.benchmark.get('bench', '*')}"]
            messages = map(json.loads, run(*argv, cwd=self.source, env=env).splitlines())
            built = (m for m in messages if m.get("executable"))
            return Path(next(m["executable"] for m in built if m["target"]["kind"] == ["bench"]))
        cmake = self.recipe["cmake"] or {}
        options = {"CMAKE_BUILD_TYPE": "Release"} | cmake.get("options", {})
        for language in ("C", "CXX"):
            options[f"CMAKE_{language}_COMPILER_LAUNCHER"] = wrapper
            options[f"CMAKE_{language}_LINKER_LAUNCHER"] = link
        if not build.exists():
            defines = (f"-D{name}={value}" for name, value in options.items())
            run("cmake", "-GNinja", "-B", build, *defines, cwd=self.source, env=env)
        run("ninja", *cmake.get("targets", []), cwd=build, env=env)
        return Path(self.benchmark["command"].split()[0].replace("${build}", str(build)))

    def build(self, remedy: str, side: str) -> None:
        folder = self.folder(remedy)
        if (folder / side).exists():
            return
        (kept := folder / "partial").mkdir(parents=True, exist_ok=True)
        started = cpu_seconds()
        executable = self.compile(remedy)
        seconds = cpu_seconds() - started
        shutil.copy(executable, kept / "plain")
        for shuffled in executable.parent.glob(f"{executable.name}.[0-9]*"):
            shutil.copy(shuffled, kept / f"s{int(shuffled.suffix[1:]):04}")
        if side == "base":
            links = sum(map(float, (folder / "link-times").read_text().split()))
            (folder / "seconds").write_text(json.dumps([seconds - links, seconds]))
        kept.rename(folder / side)

    def prepare(self, side: str, edit: str) -> None:
        """Writes the edit's patch, and builds it for every remedy."""
        run("git", "reset", "--hard", cwd=self.source)
        for remedy in self.flags:
            self.build(remedy, "base")
        if edit.endswith(".patch"):
            run("git", "apply", "--index", Path(edit).resolve(), cwd=self.source)
        elif edit != "control":
            edit_file(self.source, edit, random.Random(side))
        (self.source / "layout-side").write_text(f"{side}\n")
        run("git", "add", "layout-side", cwd=self.source)
        (self.work / f"{side}.diff").write_text(run("git", "diff", "HEAD", cwd=self.source))
        for remedy in self.flags:
            if edit != "control":
                self.build(remedy, side)
            elif not (copy := self.folder(remedy) / side).exists():
                shutil.copytree(copy.with_name("base"), copy)
        run("git", "reset", "--hard", cwd=self.source)

    def compare(self, remedy: str, side: str, budget: str) -> list[Case]:
        settings, output = REMEDIES[remedy], self.work / f"{side}-{remedy}-{budget}.json"
        names = [f"s{n + 1:04}" for n in range(self.layouts)] if settings.shuffles else ["plain"]
        count = len(names)
        pick = f'{settings.start} "${{@:1 + RANDOM % {count}:1}}" "${{@:{count + 1}}}"'
        # The command names every executable, so that Abreast places them all anew.
        command = [script(self.work / f"launch-{remedy}", pick)]
        command += [f"${{build}}/{name}" for name in names]
        command += shlex.split(self.benchmark.get("command", ""))[1:]
        copy = f'cp {self.folder(remedy)}/"$$(cat layout-side || echo base)"/* ${{build}}'
        benchmark = {k: v for k, v in self.benchmark.items() if k != "bench"}
        config = self.config | {
            "source": str(self.source),
            "baseline": "HEAD",
            "candidate": {"revision": "HEAD", "patch": f"{side}.diff"},
            "builds": {"copy": {"shell": copy}},
            "benchmarks": {"layout": benchmark | {"build": "copy", "command": command}},
        }
        if not output.exists():
            (self.work / "config.yaml").write_text(json.dumps(config))
            options = ["--configfile=config.yaml", f"--budget={budget}", f"--json={output}"]
            run(*ABREAST, *options, cwd=self.work)
        return list(json.loads(output.read_text())["cases"])


def alarms(cases: list[Case]) -> list[Case]:
    return [case for case in cases if case["verdict"] in ALARMS]


def tally(cases: list[Case]) -> str:
    sizes = [abs(case["change"]) for case in alarms(cases)]
    undecided = sum(case["verdict"] == "undecided" for case in cases)
    text = f"{len(sizes)}/{len(cases)} alarms, {undecided} undecided"
    if sizes:
        large = sum(size >= 0.04 for size in sizes)
        text += f", {large} of 4% or more, median {statistics.median(sizes):.1%}"
        text += f", largest {max(sizes):.1%}"
    return text


def baseline_medians(cases: list[Case]) -> dict[str, float]:
    values = defaultdict(list)
    for case in cases:
        values[case["case"]].append(case["baseline"])
    return {name: statistics.median(found) for name, found in values.items()}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("edits", nargs="+")
    parser.add_argument("--remedy", action="append", choices=REMEDIES, default=[])
    parser.add_argument("--budget", default="15s")
    parser.add_argument("--layouts", type=int, default=8, help="shuffled executables a side")
    parser.add_argument("--seed", default="1")
    args = parser.parse_args()
    remedies = list(dict.fromkeys(args.remedy or REMEDIES))
    study = Study(args.config, args.work.resolve(), args.layouts, remedies)
    found: defaultdict[tuple[str, str], list[Case]] = defaultdict(list)
    for index, edit in enumerate(args.edits):
        repeat = args.edits[:index].count(edit)
        side = f"{args.seed}-{repeat}-{edit.replace('/', '_').replace(':', '_')}"
        kind = "real" if edit.endswith(".patch") else "control" if edit == "control" else "no-op"
        study.prepare(side, edit)
        for remedy in random.Random(side).sample(remedies, len(remedies)):
            found[remedy, kind] += (cases := study.compare(remedy, side, args.budget))
            listed = "".join(f"; {case['case']} {case['change']:+.1%}" for case in alarms(cases))
            print(f"{edit}, {remedy}: {tally(cases)}{listed}", flush=True)
    first = baseline_medians(found[remedies[0], "no-op"])
    for remedy in remedies:
        seconds = json.loads((study.folder(remedy) / "seconds").read_text())
        print(f"\n{remedy}: a clean build takes {seconds[REMEDIES[remedy].shuffles]:.1f} CPU s")
        for kind in ("no-op", "control"):
            print(f"  {kind}: {tally(found[remedy, kind])}")
        if own := baseline_medians(found[remedy, "no-op"]):
            shifts = [own[name] / first[name] - 1 for name in first]
            spread = f"{min(shifts):+.1%} to {max(shifts):+.1%}"
            print(f"  times against {remedies[0]}: {statistics.median(shifts):+.1%} ({spread})")


if __name__ == "__main__":
    main()
