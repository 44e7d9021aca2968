"""With the real library."""

import subprocess

from support import need

SOURCE = r"""
#define CATCH_CONFIG_MAIN
#define CATCH_CONFIG_ENABLE_BENCHMARKING
#include <catch2/catch.hpp>
#include <cstdlib>
#include <unistd.h>

// Catch2 would spend over two seconds of each launch on finding its clock's resolution and cost.
namespace Catch { namespace Benchmark { namespace Detail {
template <> Environment<FloatDuration<default_clock>> measure_environment<default_clock>() {
  return {{FloatDuration<default_clock>(30), {}}, {FloatDuration<default_clock>(30), {}}};
}
}}}

int cost = std::atoi(std::getenv("COST"));
TEST_CASE("odd, [name] *", "[!benchmark]") {
  SECTION("part") { BENCHMARK("nap") { return usleep(cost); }; }
}
TEST_CASE("checks") {
  BENCHMARK("nap") { return usleep(1); };
  CHECK(cost < 1000);
}
TEST_CASE("no benchmark") { CHECK(true); }
TEST_CASE("hidden", "[.]") { std::abort(); }
"""


def test_benchmarks_are_found_in_their_tests_and_a_failed_check_costs_only_its_own(project):
    probe = ["c++", "-xc++", "-E", "-include", "catch2/catch.hpp", "/dev/null"]
    need(subprocess.run(probe, capture_output=True).returncode == 0, "Catch2 2.x")
    program = project.folder / "tests"
    subprocess.run(["c++", "-xc++", "-", "-o", program], input=SOURCE, text=True, check=True)
    project.commit({"cost": "100"})
    project.commit({"cost": "20000"})
    command = f"COST=$(cat cost) '{program}'"
    project.configure(benchmarks={"suite": {"harness": "catch2", "command": command}})
    project.compare(status=3)
    assert project.verdicts() == {"odd, [name] */part/nap": "regressed", "checks/nap": "failed"}
    assert project.cases()["checks/nap"]["note"] == "candidate: its test failed: cost < 1000"
