"""What a launch is given: its core, its addresses, and its place in the order."""

import itertools
import os
import subprocess

import pytest
from support import json_benchmark, lines, need

# Logs its cores, and addresses on its stack and in a library. It may first work in a thread.
PROBE = r"""
#include <sched.h>
#include <unistd.h>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <random>
#include <thread>
#include <vector>
int main(int, char** argv) {
  std::ifstream earlier(std::getenv("LAUNCH_LOG"));
  bool is_warm = std::count(std::istreambuf_iterator<char>(earlier), {}, '\n') >= 2;
  if (std::getenv("THREADS") || (std::getenv("IN_BLOCK") && is_warm))
    std::thread([] { for (volatile int n = 0; n < 5e6;) n = n + 1; }).join();
  if (std::getenv("HELPER") && !fork()) pause();
  if (const char* size = std::getenv("MEGABYTES")) {
    std::vector<char> held(std::atoi(size) << 20);
    std::memset(held.data(), 1, held.size());
  }
  usleep(20000);
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  FILE* log = std::fopen(std::getenv("LAUNCH_LOG"), "a");
  std::fprintf(log, "%d %p %p\n", CPU_COUNT(&cores), &cores, stdout);
  int value = std::getenv("NOISY") ? 1 + std::random_device{}() % 999 : 1;
  std::fprintf(std::fopen(argv[1], "w"), R"([{"name": "a", "unit": "s", "value": %d}])", value);
}
"""
CONTRAST = ("--baseline-variant", "a", "--candidate-variant", "b")


def compare(project, baseline, candidate, **settings):
    project.commit({"probe.cpp": PROBE})
    variants = {"v": {"a": baseline, "b": candidate}}
    benchmark = json_benchmark(
        command="./probe ${output}", build="b", variants=variants, **settings
    )
    build = {"shell": "c++ -pthread probe.cpp -o probe"}
    project.configure(builds={"b": build}, benchmarks={"s": benchmark})
    project.compare(*CONTRAST)
    return project.launches


@pytest.mark.parametrize("company", ["IN_BLOCK", "THREADS", "HELPER"])
def test_launches_get_one_core_unless_either_sides_warm_up_has_threads(project, company):
    cores = len(os.sched_getaffinity(0))
    need(cores > 1, "two cores")
    launches = compare(project, {}, {"env": {company: 1}})
    counts = [int(count) for count, *_ in launches]
    assert counts == [cores] * 2 + [1 if company == "IN_BLOCK" else cores] * 14


def test_addresses_are_alike_within_a_pair_and_move_between_pairs(project):
    if subprocess.run(["setarch", "-R", "true"]).returncode:
        pytest.skip("needs leave to turn address randomisation off")
    sides = ({"env": {"MODE": word}, "args": [word]} for word in ("short", "long" * 30))
    launches = compare(project, *sides, env={"NOISY": 1}, budget="2s")
    for addresses in list(zip(*launches[16:], strict=True))[1:]:
        assert addresses[::2] == addresses[1::2]
        assert len(set(addresses)) > 3


def test_peak_memory_is_the_programs_own(project):
    sides = ({"env": {"MEGABYTES": size}} for size in (1, 11))
    compare(project, *sides, metrics={"time": {}, "peak_memory": {"threshold": "5%"}})
    assert project.verdicts("metric") == {"peak_memory": "regressed", "time": "unchanged"}
    memory = project.cases("metric")["peak_memory"]
    assert 1 < memory["baseline"] / 2**20 < 6
    assert memory["candidate"] - memory["baseline"] == pytest.approx(10 * 2**20, rel=0.1)


def test_the_block_is_shuffled_as_a_whole_not_pair_by_pair(project):
    project.two_commits()
    project.configure(benchmarks={"s": json_benchmark(variants={"v": {v: {} for v in "abcdef"}})})
    project.compare()
    table = project.table.query("case == 'a' and shuffled")
    orders = [tuple(launches.side) for _, launches in table.groupby("variant")]
    assert len(set(orders)) > 3
    assert any(order[n] == order[n + 1] for order in orders for n in range(0, 14, 2))


def test_a_block_that_was_cut_short_is_completed_by_the_next_job(project):
    project.two_commits()
    project.configure()
    project.compare()
    [journal] = project.store.glob("series/*/*/journal.jsonl")
    journal.write_text("".join(f"{line}\n" for line in itertools.islice(lines(journal), 6)))
    project.compare()
    assert project.verdicts() == {"a": "regressed", "b": "unchanged"}
    block = project.table.query("case == 'a' and shuffled")
    assert block.groupby("job").size().tolist() == [6, 8]
    assert block.groupby("pair").side.nunique().tolist() == [2] * 7
