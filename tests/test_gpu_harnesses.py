"""NVBench, compute-benchmarks and sycl-bench, through stand-ins that replay their real output."""

import pytest
from support import RECORDED, ROOT

STAND_INS = ROOT / "tests/stand_ins"
BASE = "base | Device=0 T{ct}=I32 OffsetT{ct}=%s Elements{io}=2^%d"


def configure(project, copies, **benchmarks):
    """`copies` names the stand-in for each file of the build."""
    project.commit({"factor": "1"})
    project.commit({"factor": "2"})
    project.env["RECORDED"] = str(RECORDED)
    steps = (
        f"install -D '{STAND_INS / kind}.py' ${{build}}/{name}" for name, kind in copies.items()
    )
    project.configure(
        builds={"b": {"shell": "\n".join(steps)}},
        benchmarks={name: {"build": "b", **settings} for name, settings in benchmarks.items()},
    )


def test_nvbench_runs_the_states_that_its_axes_select(project):
    axes = ["-a", "Elements{io}[pow2]=[24:28:4]", "-a", "Mode=plain", "--axis", "Count = 1000"]
    command = "${build}/bench -a 'T{ct}=I32'"
    configure(
        project,
        {"bench": "nvbench"},
        all={"harness": "nvbench", "command": command, "args": axes},
        typo={"harness": "nvbench", "command": "${build}/bench -a Element{io}=1"},
    )
    project.compare(status=3)
    mixed = "mixed | Device=0 Mode=plain Ratio=%s Count=1000"
    assert project.verdicts() == {
        **{BASE % (offset, 28): "regressed" for offset in ("I32", "I64")},
        **{BASE % (offset, 24): "unchanged" for offset in ("I32", "I64")},
        **{mixed % ratio: "unchanged" for ratio in ("1e-07", "0.33333")},
        mixed % "0.1": "skipped",
        mixed % "0.25": "failed",
        "no_axes | Device=0": "unchanged",
        "cpu_only | Device=0 N=1": "unchanged",
        "cpu_only | Device=0 N=2": "unchanged",
        "*": "failed",
    }
    assert "Did you mean 'Elements{io}'?" in project.cases()["*"]["note"]
    measuring = next(words for words in project.launches if "--json" in words)
    assert {"-d", "--no-batch", "--min-time"} <= {*measuring}


def test_cub_selects_as_run_py_does_and_prints_its_names(project):
    names = ["scan.exclusive.sum.base", "scan.exclusive.sum.variant", "reduce.sum.base"]
    configure(
        project,
        {f"bin/cub.bench.{name}": "nvbench" for name in names},
        cub={
            "harness": "cub",
            "args": ["-R", ".*scan.exclusive.sum.*", "-a", "T{ct}=I32", "-b", "base"],
        },
    )
    project.compare("--export", "perf=perf.log")
    assert project.verdicts() == {
        f"cub.bench.scan.exclusive.sum/{BASE % (offset, 28)}": "regressed"
        for offset in ("I32", "I64")
    }
    assert {words[0] for words in project.launches} == {"cub.bench.scan.exclusive.sum.base"}
    name = "cub_bench_scan_exclusive_sum_base_T_ct__I32___OffsetT_ct__I32___Elements_io__pow2__28"
    assert f"&&&& PERF {name} 0.00035" in (project.path / "perf.log").read_text()


def test_compute_benchmarks_launches_each_case_and_sees_a_failed_verification(project):
    benchmark = {"harness": "compute-benchmarks", "command": "${build}/bench"}
    configure(
        project, {"bench": "compute_benchmarks"}, suite=benchmark | {"args": ["--iterations=7"]}
    )
    project.compare(status=3)
    assert project.verdicts() == {
        "NoParams(api=ocl)": "unchanged",
        "Sum(api=ocl size=10KB)": "regressed",
        "Sum(api=ocl size=1MB)": "failed",
        "TwoRows(api=ocl size=10KB)": "regressed",
        "TwoRows(api=ocl size=1MB)": "unchanged",
    }
    assert {*project.table.metric} == {"time", "bw", "hw instructions"}


def test_variants_match_although_case_names_hold_their_arguments(project):
    sizes = {"small": {"args": ["--size=10KB"]}, "large": {"args": ["--size=1MB"]}}
    benchmark = {"harness": "compute-benchmarks", "command": "${build}/bench --test=TwoRows"}
    configure(
        project, {"bench": "compute_benchmarks"}, suite=benchmark | {"variants": {"size": sizes}}
    )
    project.compare("--baseline-variant", "small", "--candidate-variant", "large")
    assert project.verdicts() == {"TwoRows(api=ocl size=<variant>)": "improved"}


def test_sycl_bench_fails_on_a_failed_verification_or_an_exception(project):
    benchmark = {"harness": "sycl-bench", "command": "${build}/faulty --output=stdio"}
    configure(project, {"faulty": "sycl_bench"}, one=benchmark)
    project.compare(status=3)
    assert project.verdicts() == {
        "Good(size=1024 local=256)": "unchanged",
        "BadVerify(size=1024 local=256)": "failed",
        "Last(size=1024 local=256)": "removed",
        "(exception)": "failed",
    }
    assert project.cases()["(exception)"]["note"] == "candidate: SYCL error: out of memory"


@pytest.mark.parametrize("profile", ["gpu", "typo"])
def test_run_suite_becomes_the_commands_of_its_profile(project, profile):
    programs = {f"bin/benchmarks/{name}": "sycl_bench" for name in ("sized", "slower")}
    benchmark = {"harness": "sycl-bench", "command": f"${{build}}/bin/run-suite {profile}"}
    configure(project, {"bin/run-suite": "run_suite", **programs}, suite=benchmark)
    if profile == "typo":
        assert "Valid profiles are: gpu" in project.compare(status=3).stdout
        return
    project.compare()
    assert project.verdicts() == {
        "slower/Good(size=1024 local=256)": "regressed",
        "sized:1024/Good(size=1024 local=256)": "unchanged",
        "sized:2048/Good(size=2048 local=256)": "unchanged",
    }
    assert all("--device=gpu" in words for words in project.launches)
