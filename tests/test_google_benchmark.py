"""With the real library."""

import subprocess
import sys
from pathlib import Path

import pytest
from support import lines, need

PRELUDE = r"""
#include <benchmark/benchmark.h>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <unistd.h>

// Reports a fixed time, so that the verdicts do not depend on the machine.
auto* add(const char* name, double seconds, void (*trouble)(benchmark::State&) = nullptr) {
  return benchmark::RegisterBenchmark(name, [=](benchmark::State& state) {
    if (trouble) trouble(state);
    for (auto _ : state) state.SetIterationTime(seconds);
  })->UseManualTime();
}
void timed(const char* name, double (*seconds)()) {
  benchmark::RegisterBenchmark(name, [=](benchmark::State& state) {
    for (auto _ : state) state.SetIterationTime(seconds());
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


def compare(project, body, *args, status=0, flags="", **settings):
    source = PRELUDE + f"void cases(bool is_new) {{ {body} }}"
    project.commit({"bench.cpp": source, "is_new": "0"})
    project.commit({"is_new": "1"})
    build = "c++ -DIS_NEW=$(cat is_new) bench.cpp -o ${build}/bench -lbenchmark -pthread"
    build += flags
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
        add("noisy", std::random_device{}() % 400 * 1e-6 + 1e-3);
        add(is_new ? "added" : "removed", 1e-3);
    """
    assert (
        compare(project, body).items()
        >= {
            "sort<std::pair<int, T*>>[a|b]{1}(x+y)?$^\\d.": "regressed",
            "same": "unchanged",
            "twice": "unchanged",
            "twice/manual_time #2": "improved",
            "scaling/1/repeats:2": "unchanged",
            "scaling/2/repeats:2": "unchanged",
            "added": "added",
            "removed": "removed",
        }.items()
    )
    pairs = project.table.groupby("case").pair.nunique()
    assert pairs["same/manual_time"] == 7 < pairs.max()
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
        usleep(10000);  // So that they warm up together, and at first look equally slow.
        add("slow", 1, [](benchmark::State&) { usleep(600000); });
        add("quick", is_new ? 2e-3 : 1e-3);
    """
    assert compare(project, body, budget="8s") == {"quick": "regressed", "slow": "undecided"}


def test_filters_select_cases_and_an_empty_one_fails(project):
    body = 'add("a1", 1e-3); add("a2", 1e-3); add("b1", 1e-3);'
    assert compare(project, body, "--filter", "1", args=["--benchmark_filter=^a"]) == {
        "a1": "unchanged"
    }
    assert set(project.table.case) == {"a1/manual_time"}
    assert compare(project, body, status=3, args=["--benchmark_filter=zzz"]) == {"*": "failed"}


def test_short_launches_that_mislead_give_way_to_long_ones(project):
    body = r"""
        add("steady", 1e-5);
        // Its first 500 iterations are slow, and hide what happens after them.
        static int done;
        timed("warms up", [] { return ++done < 500 ? 3e-5 : IS_NEW ? 2e-5 : 1e-5; });
        // The candidate stalls once in 400 iterations.
        static int steps;
        timed("stalls", [] { return ++steps % 400 == 0 && IS_NEW ? 4e-3 : 1e-5; });
        // A set-up in the first iteration outlasts a long launch.
        static int calls;
        timed("lazy", [] { return calls++ == 0 ? 5e-2 : IS_NEW ? 2e-5 : 1e-5; });
    """
    verdicts = compare(project, body)
    assert verdicts == {"steady": "unchanged"} | dict.fromkeys(
        ["warms up", "stalls", "lazy"], "regressed"
    )
    changes = [case["change"] for case in project.cases().values() if case["note"]]
    assert [change > 0.7 for change in changes] == [True] * 3
    lengths = project.table.query("case == 'steady/manual_time'").case_seconds
    assert sorted(set(lengths)) == [0.001, 0.016]


def test_a_slow_start_is_spread_over_repetitions_and_a_users_length_is_kept(project):
    body = 'add("a", 1e-5); usleep(100000);'
    assert compare(project, body) == {"a": "unchanged"}
    assert project.table.repetitions.max() > 3
    assert compare(project, body, args=["--benchmark_min_time=0.002"]) == {"a": "unchanged"}
    assert set(zip(project.table.case_seconds, project.table.repetitions, strict=True)) == {(0, 1)}


def test_other_metrics_are_judged_each_by_its_own_rule(project):
    body = r"""
        add("a", 1e-3, [](benchmark::State& s) {
          s.counters["hits"] = IS_NEW ? 90 : 100;
          s.counters["misses"] = IS_NEW ? 103 : 100;
          s.counters["allocs"] = IS_NEW ? 1 : 0;
        });
        add("plain", is_new ? 2e-3 : 1e-3);
    """
    metrics = {
        "hits": {"direction": "higher"},
        "misses": {"direction": "lower", "threshold": "4%"},
        "allocs": {"direction": "lower"},
    }
    compare(project, body, metrics=metrics)
    assert project.verdicts("case", "metric") == {
        "a/manual_time/allocs": "regressed",
        "a/manual_time/hits": "regressed",
        "a/manual_time/misses": "unchanged",
        "plain/manual_time/time": "skipped",
    }
    assert "`a/manual_time [hits]`" in (project.latest / "report.md").read_text()
    assert compare(project, body, status=3, metrics=["time", "hit"])["*"] == "failed"
    assert "Did you mean 'hits'?" in project.cases()["*"]["note"]


def test_a_counter_that_short_launches_lack_is_judged_on_long_ones(project):
    body = r"""
        add("a", 1e-5, [](benchmark::State& s) {
          if (s.max_iterations > 500) s.counters["p99"] = IS_NEW ? 2 : 1;
        });
    """
    assert compare(project, body, metrics={"p99": {"direction": "lower"}}) == {"a": "regressed"}


def test_a_thousand_cases_with_long_names_fit_the_command_line(project):
    body = r"""
        for (int n = 0; n < 1000; ++n)
          add((std::string(150, 'x') + std::to_string(n)).c_str(), n == 7 && is_new ? 2e-3 : 1e-3);
    """
    verdicts = compare(project, body)
    assert sorted(verdicts.values()) == ["regressed"] + ["unchanged"] * 999
    assert project.table.query("pair > 0").groupby("case").pair.nunique().median() == 7


SEVERAL = """
cmake_minimum_required(VERSION 3.22)
project(several CXX)
enable_testing()
file(READ is_new IS_NEW)
set(names blas sparse broken)
if(IS_NEW)
  list(APPEND names graph)
endif()
add_executable(bench bench.cpp)
target_compile_definitions(bench PRIVATE IS_NEW=${IS_NEW})
target_link_libraries(bench benchmark pthread)
foreach(name ${names})
  set(copy ${CMAKE_BINARY_DIR}/all/${name}/${name}_Benchmark)
  add_custom_command(TARGET bench POST_BUILD
                     COMMAND install -D $<TARGET_FILE:bench> ${copy} VERBATIM)
  add_test(NAME ${name} COMMAND ${copy} --benchmark_out=${name}.json)
  set_tests_properties(${name} PROPERTIES LABELS Benchmark DISABLED TRUE ENVIRONMENT SIZE=3)
endforeach()
add_test(NAME unit COMMAND false)
"""


def test_a_glob_or_ctest_finds_several_programs_and_a_broken_one_costs_only_itself(project):
    body = """
        std::string name = program_invocation_short_name;
        if (is_new && name == "broken_Benchmark") std::abort();
        double size = std::getenv("SIZE") ? std::atof(std::getenv("SIZE")) : 1;
        add("run", size * (is_new && name == "sparse_Benchmark" ? 2e-3 : 1e-3));
    """
    source = PRELUDE + f"void cases(bool is_new) {{ {body} }}"
    project.commit({"bench.cpp": source, "is_new": "0", "CMakeLists.txt": SEVERAL})
    project.commit({"is_new": "1"})
    common = {"build": "b", "harness": "google-benchmark"}
    project.configure(
        builds={"b": {"cmake": None}},
        benchmarks={
            "glob": common | {"command": "${build}/**/*_Benchmark --benchmark_color=no"},
            "ctest": common | {"ctest": "Benchmark"},
            "one": common | {"command": ["${build}/all/blas/*"]},
            "none": common | {"command": "${build}/*_Bench"},
        },
    )
    assert "no executable matches" in project.compare(status=3).stdout
    expected = {"blas": "unchanged", "sparse": "regressed", "graph": "added"}
    assert project.verdicts("benchmark", "case") == {
        **{f"glob/{name}_Benchmark/run/manual_time": v for name, v in expected.items()},
        **{f"ctest/{name}/run/manual_time": v for name, v in expected.items()},
        "glob/broken_Benchmark/*": "failed",
        "ctest/broken/*": "failed",
        "one/run/manual_time": "unchanged",
        "none/*": "failed",
    }
    timed = project.cases("benchmark", "case")["ctest/blas/run/manual_time"]
    assert timed["baseline"] == pytest.approx(3e-3)


def test_a_slow_set_up_is_not_repeated_for_trial_runs(project):
    prefix = Path(sys.prefix, "benchmark")
    need(prefix.exists(), "a recent Google Benchmark: see .ci/run")
    body = r"""
        add("slow", is_new ? 2e-6 : 1e-6, [](benchmark::State& state) {
          usleep(20'000);
          FILE* log = std::fopen(std::getenv("LAUNCH_LOG"), "a");
          std::fprintf(log, "%ld\n", long(state.max_iterations));
          std::fclose(log);
        });
    """
    flags = f" '-I{prefix}/include' '-L{prefix}/lib' '-Wl,-rpath,{prefix}/lib'"
    flags += " -Wl,--allow-shlib-undefined"
    assert compare(project, body, flags=flags) == {"slow": "regressed"}
    counts = lines(project.launch_log)
    # Trial runs start with one iteration. Only the two warm-ups have them.
    assert counts.count("1") == 2
    assert len(set(counts[-14:])) == 1
