"""Times the wait until measuring starts, beside the usual script of two clean builds.

python benchmarks/builds.py [cmake] [cargo]

Abreast's time is that of `snakemake build`, with its planning. Both use all cores.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SCRIPTS = Path(sysconfig.get_path("scripts"))
FILES = 120
HEADER = """#pragma once
#include <algorithm>
#include <map>
#include <string>
#include <vector>
constexpr int scale = 1;
"""
UNIT = """#include "common.h"
int work%(n)d(std::vector<std::string> words) {
  std::map<std::string, int> counts;
  std::sort(words.begin(), words.end());
  for (auto& word : words) counts[word + std::to_string(%(n)d)] += scale;
  return counts.size();
}
"""
LISTS = """cmake_minimum_required(VERSION 3.21)
project(many CXX)
file(GLOB sources *.cpp)
add_executable(bench ${sources})
"""
MANIFEST = """[package]
name = "many"
version = "0.1.0"
edition = "2021"
[dependencies]
rayon = "1"
regex = "1"
serde = { version = "1", features = ["derive"] }
serde_json = "1"
[dev-dependencies]
criterion = { version = "0.5", default-features = false }
[[bench]]
name = "all"
harness = false
[workspace]
"""
MODULE = """#[derive(serde::Deserialize)]
struct Record { name: String }
pub fn work(text: &str) -> usize {
    serde_json::from_str::<Record>(text).map_or(%(n)d, |record| record.name.len() * crate::SCALE)
}
"""
BENCH = """fn all(c: &mut criterion::Criterion) {
    c.bench_function("work", |b| b.iter(|| many::unit0::work("{}")));
}
criterion::criterion_group!(benches, all);
criterion::criterion_main!(benches);
"""


@dataclass(frozen=True)
class Kind:
    files: dict[str, str]
    config: str
    clean_build: str
    one_file: str
    common_file: str


KINDS = {
    "cmake": Kind(
        {
            "CMakeLists.txt": LISTS,
            "common.h": HEADER,
            "main.cpp": "int main() {}\n",
            **{f"unit{n}.cpp": UNIT % {"n": n} for n in range(FILES)},
        },
        'builds: {b: {cmake: }}\nbenchmarks: {a: {build: b, harness: command, command: "true"}}',
        "cmake -S . -B out -G Ninja -DCMAKE_BUILD_TYPE=Release && cmake --build out",
        "unit7.cpp",
        "common.h",
    ),
    "cargo": Kind(
        {
            "Cargo.toml": MANIFEST,
            "benches/all.rs": BENCH,
            "src/lib.rs": "const SCALE: usize = 1;\n"
            + "".join(f"pub mod unit{n};\n" for n in range(FILES)),
            **{f"src/unit{n}.rs": MODULE % {"n": n} for n in range(FILES)},
        },
        "builds: {b: {cargo: }}",
        "cargo bench --no-run",
        "src/unit7.rs",
        "src/lib.rs",
    ),
}


def shell(script: str, folder: Path, store: Path | None = None) -> None:
    env = os.environ | {"PATH": f"{os.environ['PATH']}:{SCRIPTS}", "ABREAST_STORE": str(store)}
    subprocess.run(script, shell=True, cwd=folder, env=env, check=True, capture_output=True)


def seconds(work: Callable[[], None]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measure(name: str, kind: Kind, top: Path) -> None:
    project = top / "project"
    for file, text in {**kind.files, "config/config.yaml": kind.config}.items():
        (project / file).parent.mkdir(parents=True, exist_ok=True)
        (project / file).write_text(text)
    if name == "cargo":
        shell("cargo fetch", project)
    commit = "git add . && git -c user.name=t -c user.email=t@example.invalid commit -m"
    shell(f"git init -b base && {commit} base", project)
    for branch, file in {
        "one": kind.one_file,
        "two": kind.one_file,
        "all": kind.common_file,
    }.items():
        added = (
            f"pub const {branch.upper()}: u8 = 1;" if name == "cargo" else f"using {branch} = int;"
        )
        shell(f"git checkout -b {branch} base && echo '{added}' >>{file} && {commit} x", project)

    def usual() -> None:
        for branch in ("base", "one"):
            shell(
                f"git clone -b {branch} project {branch} && cd {branch} && {kind.clean_build}", top
            )

    def abreast(candidate: str, store: str) -> float:
        start = f"snakemake -s {ROOT}/Snakefile --cores all build --config baseline=base"
        took = seconds(lambda: shell(f"{start} candidate={candidate}", project, top / store))
        assert not list((top / store).glob("builds/*/*/failed.stamp"))
        return took

    before = seconds(usual)
    times = {
        "from cold, one file changed": abreast("one", "store"),
        "baseline stored, one file changed": abreast("two", "store"),
        "baseline stored, the common file changed": abreast("all", "store"),
        "from cold, the common file changed": abreast("all", "another"),
    }
    print(f"| {name}: two clean builds | {before:.1f} s | |")
    for what, took in times.items():
        print(f"| {name}: {what} | {took:.1f} s | {took / before:.2f} |", flush=True)


if __name__ == "__main__":
    for chosen in sys.argv[1:] or KINDS:
        scratch = Path(tempfile.mkdtemp())
        measure(chosen, KINDS[chosen], scratch)
        shutil.rmtree(scratch)
