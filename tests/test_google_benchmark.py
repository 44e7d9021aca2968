"""With the real library."""

import subprocess

import pytest
from support import need

PRELUDE = r"""
#include <benchmark/benchmark.h>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

// Reports a fixed time, so that the verdicts do not depend on the machine.
auto* add(const char* name, double seconds, void (*trouble)(benchmark::State&) = nullptr) {
  return benchmark::RegisterBenchmark(name, [=](benchmark::State& state) {
    if (trouble) trouble(state);
    for (auto _ : state) state.SetIterationTime(seconds);
  })->UseManualTime();
}
void cases(bool is_new);
int main(int argc, char** argv) {
  std::printf("Banner of process %d\n", getpid());
  cases(IS_NEW);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
"""


@pytest.fixture(scope="module", autouse=True)
def _library():
    probe = ["c++", "-xc++", "-E", "-include", "benchmark/benchmark.h", "/dev/null"]
    need(subprocess.run(probe, capture_output=True).returncode == 0, "Google Benchmark")


def compare(project, body, *args, status=0, **settings):
    source = PRELUDE + f"void cases(bool is_new) {{ {body} }}"
    project.commit({"bench.cpp": source, "is_new": "0"})
    project.commit({"is_new": "1"})
    build = "c++ -DIS_NEW=$(cat is_new) bench.cpp -o ${build}/bench -lbenchmark -pthread"
    benchmark = {"build": "b", "harness": "google-benchmark", "command": "${build}/bench"}
    project.configure(builds={"b": {"shell": build}}, benchmarks={"suite": benchmark | settings})
    project.compare(*args, status=status)
    return {name.removesuffix("/manual_time"): v for name, v in project.verdicts().items()}


def test_awkward_names_and_dropping_of_decided_cases(project):
    body = r"""
        add("sort<std::pair<int, T*>>[a|b]{1}(x+y)?$^\\d.", is_new ? 2e-3 : 1e-3);
        add("same", 1e-3)->Unit(is_new ? benchmark::kMicrosecond : benchmark::kSecond);
        add("twice", 1e-3);
        add("twice", is_new ? 1e-3 : 2e-3);
        add("scaling", 1e-3, [](benchmark::State& s) { s.SetComplexityN(s.range(0)); })
            ->Arg(1)->Arg(2)->Complexity()->Repetitions(2);
        add(is_new ? "added" : "removed", 1e-3);
    """
    assert compare(project, body) == {
        "sort<std::pair<int, T*>>[a|b]{1}(x+y)?$^\\d.": "regressed",
        "same": "unchanged",
        "twice": "unchanged",
        "twice/manual_time #2": "improved",
        "scaling/1/repeats:2": "unchanged",
        "scaling/2/repeats:2": "unchanged",
        "added": "added",
        "removed": "removed",
    }
    pairs = project.table.groupby("case").pair.nunique()
    assert pairs["same/manual_time"] == 8 < pairs.max()
    assert "cpu_time" in set(project.table.metric)


def test_a_case_that_errs_crashes_or_hangs_costs_only_itself(project):
    body = r"""
        add("before", 1e-3);
        add("errs", 1e-3, [](benchmark::State& s) { s.SkipWithError(std::getenv("MY_TOKEN")); });
        add("crashes", 1e-3, [](benchmark::State&) { if (IS_NEW) std::abort(); });
        add("hangs", 1e-3, [](benchmark::State&) { if (IS_NEW) sleep(100); });
        add("after", is_new ? 2e-3 : 1e-3);
        usleep(20000);  // A slow start, so that the cases share a launch.
    """
    project.env["MY_TOKEN"] = "hunter2"
    assert compare(project, body, status=3, timeout="2s") == {
        "before": "unchanged",
        "errs": "failed",
        "crashes": "failed",
        "hangs": "failed",
        "after": "regressed",
    }
    notes = {name.partition("/")[0]: case["note"] for name, case in project.cases().items()}
    assert notes["errs"] == "both sides: ***"
    assert notes["crashes"].startswith("candidate: crashed with signal 6")
    assert notes["hangs"].startswith("candidate: timed out")


def test_a_slow_case_does_not_starve_the_quick_ones(project):
    body = r"""
        add("slow", 1, [](benchmark::State&) { usleep(400000); });
        add("quick", is_new ? 2e-3 : 1e-3);
    """
    assert compare(project, body, budget="5s") == {"quick": "regressed", "slow": "undecided"}


def test_filters_select_cases_and_an_empty_one_fails(project):
    body = 'add("a1", 1e-3); add("a2", 1e-3); add("b1", 1e-3);'
    assert compare(project, body, "--filter", "1", args=["--benchmark_filter=^a"]) == {
        "a1": "unchanged"
    }
    assert set(project.table.case) == {"a1/manual_time"}
    assert compare(project, body, status=3, args=["--benchmark_filter=zzz"]) == {"*": "failed"}
