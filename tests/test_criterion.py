"""With real cargo and criterion."""

import json
import subprocess

import pytest
from support import COMPILE_ONCE, PLAIN_DEPENDENCIES, ROOT, need_program

from abreast.harnesses import HARNESSES
from abreast.harnesses.harness import Request

LONG = "x" * 120
CARGO_CONFIG = '[build]\nrustflags = ["--cfg", "own_flag"]\nrustc-wrapper = "./wrap.sh"\n'
BENCH = """
use criterion::{criterion_group, criterion_main, Criterion};
use std::time::Duration;

// Reports a fixed time, so that the verdicts do not depend on the machine.
fn add(c: &mut Criterion, name: &str, micros: u64) {
    c.bench_function(name, |b| b.iter_custom(|n| {
        std::thread::sleep(Duration::from_micros(n));
        Duration::from_micros(micros * n) + Duration::from_nanos(n %% 3)
    }));
}

fn benches(c: &mut Criterion) {
    assert!(std::path::Path::new("Cargo.toml").exists());
    assert!([benches as *const (), main as *const ()].iter().all(|f| *f as usize %% 64 == 0));
    assert!(cfg!(own_flag) && cfg!(own_wrapper));
    add(c, "Vec<u8> [a|b] (1+1)/{2}", primes::COST);
    add(c, "%(long)s-same", 1000);
    add(c, "%(long)s-changed", 3000 - primes::COST);
    if cfg!(feature = "extra") {
        add(c, "extra", 1000);
    }
}

criterion_group!(all, benches);
criterion_main!(all);
"""


@pytest.fixture
def no_delay(tmp_path):
    library = tmp_path / "no_delay.so"
    source = ROOT / "tests/stand_ins/no_delay.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True)
    return {"LD_PRELOAD": str(library)}


def test_each_side_runs_its_own_code_despite_a_shared_target_folder(
    project, shared_crates, no_delay
):
    need_program("cargo")
    need_program("cargo-criterion")
    project.env["COMPILED_CRATES"] = shared_crates["COMPILED_CRATES"]
    manifest = (ROOT / "examples/rust/Cargo.toml").read_text() + "[features]\nextra = []\n"
    manifest += PLAIN_DEPENDENCIES
    project.commit(
        {
            "crate/Cargo.toml": manifest,
            "crate/benches/primes.rs": BENCH % {"long": LONG},
            "crate/src/lib.rs": "pub const COST: u64 = 1000;",
            ".cargo/config.toml": CARGO_CONFIG,
            "wrap.sh": f'#!/bin/sh\nexec "{COMPILE_ONCE}" "$@" --cfg own_wrapper\n',
        }
    )
    project.commit({"crate/src/lib.rs": "pub const COST: u64 = 2000;"})
    project.configure(
        builds={"crate": {"cargo": {"folder": "crate", "features": "extra"}}},
        benchmarks={
            "any name": {"build": "crate", "harness": "criterion"},
            "via": {
                "build": "crate",
                "harness": "cargo-criterion",
                "filter": "xxx",
                "env": no_delay,
            },
            "typo": {"build": "crate", "harness": "criterion", "bench": "prime"},
        },
    )
    done = project.compare(env={"CARGO_TARGET_DIR": str(project.folder / "target")}, status=3)
    assert project.verdicts("benchmark", "case") == {
        "any name/Vec<u8> [a|b] (1+1)/{2}": "regressed",
        "any name/extra": "unchanged",
        f"any name/{LONG}-changed": "improved",
        f"any name/{LONG}-same": "unchanged",
        f"via/{LONG[:100]}...": "unchanged",
        f"via/{LONG[:100]}... #2": "improved",
        "typo/*": "failed",
    }
    assert "Did you mean 'primes'?" in done.stdout
    assert not (project.folder / "target").exists()


def test_a_release_that_refuses_fractions_gets_whole_seconds(tmp_path):
    criterion, lengths = HARNESSES["criterion"], {}
    for release in ("0.3.6", "0.5.1"):
        (bench := tmp_path / release).write_text(f"\0/criterion-{release}/src/lib.rs\0")
        args = criterion.invocation(Request(tmp_path, 0.02, None, [str(bench)])).args
        lengths[release] = criterion.takes_length([str(bench)]), [a for a in args if "-time" in a]
    assert lengths == {
        "0.3.6": (False, ["--warm-up-time=1", "--measurement-time=1"]),
        "0.5.1": (True, ["--warm-up-time=0.01", "--measurement-time=0.02"]),
    }


def test_a_cargo_bench_gets_the_variables_that_cargo_would_give_it(project):
    need_program("cargo")
    names = ["PLAIN", "KEPT", "FORCED", "RELATIVE", "SCRIPTED", "OUT_DIR"]
    project.commit(
        {
            "Cargo.toml": '[package]\nname = "c"\n[[bench]]\nname = "b"\nharness = false',
            "build.rs": 'fn main() { println!("cargo:rustc-env=SCRIPTED=script"); }',
            "benches/b.rs": f"""fn main() {{
                let values = {json.dumps(names)}.map(|name| std::env::var(name).unwrap());
                std::fs::write(std::env::var("LAUNCH_LOG").unwrap(), values.join("\\n")).unwrap();
            }}""",
            ".cargo/config.toml": """[env]
                PLAIN = "cargo"
                KEPT = "cargo"
                FORCED = { value = "cargo", force = true }
                RELATIVE = { value = "data", relative = true }""",
        }
    )
    project.configure(
        builds={"c": {"cargo": {}}},
        benchmarks={"b": {"build": "c", "harness": "criterion"}},
    )
    # It lists no cases, so it is started no more than that.
    project.compare("HEAD", env={"KEPT": "own", "FORCED": "own"}, status=3)
    plain, kept, forced, relative, scripted, out = project.launch_log.read_text().splitlines()
    assert (plain, kept, forced, scripted) == ("cargo", "own", "cargo", "script")
    assert (relative.endswith("/source/data"), out.endswith("/out")) == (True, True)
