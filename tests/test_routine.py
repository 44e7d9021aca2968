"""The Rust routine: which benches are found, which features are on, and what a run leaves."""

import json
import platform
import re
import subprocess

import pytest
from support import PLAIN_DEPENDENCIES, ROOT, need_program

from abreast.config.loading import load
from abreast.planning.plan import Mode
from abreast.planning.planner import make_plan

MANIFEST = (ROOT / "examples/rust/Cargo.toml").read_text()
BENCH = """
use criterion::{criterion_group, criterion_main, BenchmarkId, Criterion};
use std::time::Duration;

// Reports a fixed time, so that the verdicts do not depend on the machine.
fn benches(c: &mut Criterion) {
    let git = std::process::Command::new("git").args(["rev-parse", "HEAD"]).output().unwrap();
    let commit = String::from_utf8(git.stdout).unwrap();
    let output = std::env::var("MY_OUTPUT").unwrap_or("unset".into());
    let features = format!("asm={} cuda={}", cfg!(feature = "asm"), cfg!(feature = "cuda"));
    let id = BenchmarkId::new(format!("ref={}", commit.trim()), features);
    c.benchmark_group(output).bench_function(id, |b| b.iter_custom(|n| {
        std::thread::sleep(Duration::from_micros(n));
        Duration::from_micros(primes::COST * n) + Duration::from_nanos(n % 3)
    }));
}

criterion_group!(all, benches);
criterion_main!(all);
"""


def bench(name, more=""):
    return f'[[bench]]\nname = "{name}"\nharness = false\n{more}\n'


def package(name, more=""):
    return f'[package]\nname = "{name}"\n[dev-dependencies]\ncriterion = "0.5"\n{more}\n'


def output_of(program, *args, **options):
    argv = [need_program(program), *args]
    return subprocess.run(argv, check=True, capture_output=True, text=True, **options).stdout


def test_the_routine_from_a_one_line_config_to_the_tables(project, nvml, shared_crates):
    need_program("cargo")
    project.env |= shared_crates
    manifest = MANIFEST + bench("other") + "[features]\nasm = []\ncuda = []\n"
    manifest += PLAIN_DEPENDENCIES
    files = {"benches/primes.rs": BENCH, "benches/other.rs": "fn main() { panic!() }"}
    old = project.commit(
        {"Cargo.toml": manifest, "src/lib.rs": "pub const COST: u64 = 1000;", **files}
    )
    new = project.commit({"src/lib.rs": "pub const COST: u64 = 2000;"})
    project.write({"config/config.yaml": "output_variable: MY_OUTPUT\n"})
    asm = f"asm={str(platform.machine() == 'x86_64').lower()}"

    project.snakemake("bench-comparative", "primes")
    case = f"commit-comment/ref=<commit>/{asm} cuda=false"
    assert project.verdicts("platform", "benchmark", "case") == {f"cpu/primes/{case}": "regressed"}
    folder = project.latest / "cpu/primes/default"
    sides = [folder / f"primes-{commit}.json" for commit in (old, new)]
    assert json.loads(sides[0].read_text())["id"] == case.replace("<commit>", old)
    table = output_of("criterion-table", input="".join(side.read_text() for side in sides))
    assert "2.00x slower" in table
    compared = output_of("critcmp", *sorted(folder.glob("critcmp/*.json")))
    assert re.search(r" 1\.00 .* 2\.00 ", compared)
    assert "+100" in project.run("abreast", "diff", *sides).stdout

    sides[0].unlink()
    project.run("abreast", "bench-comparative", "primes")
    assert sides[0].exists()

    project.env |= nvml
    project.run(
        "abreast", "gpu-bench-comparative", "primes", "--baseline=HEAD", "--env=MY_OUTPUT=pr"
    )
    assert project.verdicts("platform", "case") == {
        f"gpu/pr/ref=<commit>/{asm} cuda=true": "unchanged"
    }
    assert len(list(project.latest.glob(f"gpu/primes/default/primes-{new}-*.json"))) == 2


@pytest.fixture
def plan(project, monkeypatch):
    need_program("cargo")
    monkeypatch.chdir(project.path)
    monkeypatch.setenv("ABREAST_STORE", str(project.store))
    monkeypatch.setenv("ABREAST_CARRIED", '{"threads": {}}')  # So that planning's own is undone.
    return lambda *settings: make_plan(load([], ["baseline=HEAD", *settings]), Mode())


def test_benches_are_found_across_a_workspace_without_a_config(project, plan):
    root = package("root", "[features]\ncuda = []\n[workspace]\nmembers = ['crates/*']\n")
    root += (
        "exclude = ['crates/old']\n" + bench("fib") + bench("gpu", "required-features = ['cuda']")
    )
    mixed = package("mixed", 'divan = "0.1"\n') + bench("fib") + bench("counted")
    project.commit(
        {
            "Cargo.toml": root + '[[bench]]\nname = "nightly"\n',
            "crates/mixed/Cargo.toml": mixed,
            "crates/mixed/benches/fib/main.rs": "use criterion::*;",
            "crates/mixed/benches/counted.rs": "fn main() { divan::main() }",
            "crates/old/Cargo.toml": package("old") + bench("excluded"),
        }
    )

    def found(*settings):
        tasks = plan(*settings).results.values()
        return {t.subject.name: t.builds["candidate"].recipe.cargo.package for t in tasks}

    assert found() == {"cpu/crate/fib/default": None, "cpu/crate/mixed/fib/default": "mixed"}
    assert found("routine=gpu", "benchmark=gpu", "platforms={gpu: {gpu: {arch: 80}}}") == {
        "gpu/gpu/default": None
    }
    assert (
        "Did you mean 'crate/fib'?"
        in project.run(
            "abreast", "bench-comparative", "crate/fob", "--baseline=HEAD", status=2
        ).stderr
    )


@pytest.mark.parametrize(
    ("has", "cargo", "settings", "on_cpu", "on_gpu"),
    [
        ("", {}, [], "", ""),
        ("asm = []\ncuda = []", {}, [], "x86:asm", "cuda x86:asm"),
        ("asm = []\ncuda = []", {"asm": False, "cuda": True}, [], "cuda", "cuda"),
        ("asm = []\ncuda = []", {"asm": False}, ["asm=true", "cuda=false"], "asm", "asm"),
        ("default = ['cuda', 'std']\ncuda = []\nstd = []", {}, [], "std no-default", "cuda"),
        (
            "default = ['all']\nall = ['cuda', 'std']\ncuda = []\nstd = []",
            {},
            [],
            "std no-default",
            "cuda",
        ),
        ("", {}, ["asm=true"], "", ""),
    ],
)
def test_features_follow_the_platform_unless_overridden(
    project, plan, has, cargo, settings, on_cpu, on_gpu
):
    project.commit({"Cargo.toml": package("a", f"[features]\n{has}\n") + bench("b")})
    platforms = {"cpu": {}, "nvidia": {"gpu": {"arch": 80}}, "amd": {"gpu": {"api": "rocm"}}}
    project.configure(builds={"crate": {"cargo": cargo}}, platforms=platforms, benchmarks={})
    found = {}
    for task in plan(*settings).results.values():
        build, name = task.builds["candidate"], task.subject.platform.name
        own = build.recipe.cargo
        words = [*own.features, *(f"x86:{feature}" for feature in own.x86_features)]
        found[name] = " ".join(words + ([] if own.default_features else ["no-default"]))
    assert found == {"cpu": on_cpu, "nvidia": on_gpu, "amd": on_cpu}


def test_a_package_that_the_baseline_lacks_is_not_built_there(project, plan):
    project.commit({"Cargo.toml": package("root", "[workspace]")})
    manifest = package("root", 'new = {path = "new"}\n[workspace]')
    project.commit({"Cargo.toml": manifest, "new/Cargo.toml": package("new") + bench("b")})
    [task] = plan("baseline=HEAD~1").results.values()
    assert task.builds["baseline"].recipe is None
    assert task.builds["candidate"].recipe.cargo.package == "new"


def test_a_target_without_a_platform_of_its_kind_says_so(project):
    project.two_commits()
    project.configure(platforms={"laptop": {}})
    assert (
        "no selected platform has a 'gpu'"
        in project.snakemake("gpu-bench-comparative", status=2).stderr
    )
