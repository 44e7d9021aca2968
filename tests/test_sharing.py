"""Comparisons and GPUs on one machine."""

import itertools
import os
import random
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest
from support import (
    BENCH,
    Project,
    finish,
    json_benchmark,
    lines,
    need,
    need_program,
    survivors,
    wait_until,
)

from abreast.measuring.allowance import Allowance, OutOfTimeError

# Logs each launch as: start, end, GPUs, cores.
TIMED = """#!/bin/sh
from=$(date +%s%N); sleep 0.03; ./plain.sh "$@"
cores=$(grep Cpus_allowed_list /proc/self/status | cut -f2)
gpus=$CUDA_VISIBLE_DEVICES$ROCR_VISIBLE_DEVICES$ZE_AFFINITY_MASK
echo "$from $(date +%s%N) ${gpus:--} $cores" >>"$SPANS"
"""
FOUR_GPUS = {"FAKE_GPUS": ",".join(["A100:80"] * 4)}
CORES = sorted(os.sched_getaffinity(0))
MPI_PROGRAM = r"""#include <mpi.h>
#include <stdio.h>
int main(int count, char** words) {
  int rank, ranks;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank), MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  FILE* out = rank ? NULL : fopen(words[1], "w");
  if (out) fprintf(out, "[{\"name\": \"a\", \"value\": %d, \"unit\": \"s\"}]", ranks);
  return MPI_Finalize();
}
"""


def timed(project, spans, api="cuda", variants=4, **settings):
    project.commit({"bench.sh": TIMED, "plain.sh": BENCH, "values": "a 10"})
    project.commit({"values": "a 20"})
    axis = {f"v{n}": {} for n in range(variants)}
    project.configure(
        platforms={"p": {"gpu": {"api": api}} if api else {}},
        benchmarks={"suite": json_benchmark(variants={"n": axis}, **settings)},
    )
    project.env["SPANS"] = str(spans)


def neighbour(project):
    """Another project of the same user, with a store of its own."""
    other = Project(project.folder / "other")
    other.env["ABREAST_TURNS"] = project.env["ABREAST_TURNS"]
    return other


def launches(spans):
    return [(int(start), int(end), *rest) for start, end, *rest in map(str.split, lines(spans))]


def overlapping(spans):
    """The GPUs and cores of each two launches that ran at the same time."""
    every = itertools.combinations(sorted(launches(spans)), 2)
    return {(first[2:], second[2:]) for first, second in every if second[0] < first[1]}


@pytest.mark.parametrize(
    ("api", "granted", "used"),
    [
        ("cuda", {"FAKE_GPUS": "A100:80,A100:80"}, {"GPU-0abc", "GPU-1abc"}),
        ("rocm", {"ROCR_VISIBLE_DEVICES": "2,5"}, {"2", "5"}),
        ("intel", {"ZE_AFFINITY_MASK": "0.1,1.0"}, {"0.1", "1.0"}),
    ],
)
def test_gpus_work_side_by_side_and_comparisons_take_turns_on_each(
    project, nvml, api, granted, used
):
    need(len(CORES) > 1, "two cores")
    spans, both = project.folder / "spans", [project, neighbour(project)]
    for one in both:
        timed(one, spans, api, variants=2)
    for process in [one.start("abreast", "compare", env=nvml | granted) for one in both]:
        finish(process)
    for one in both:
        assert {*one.verdicts("variant").values()} == {"regressed"}
    assert {launch[2] for launch in launches(spans)} == used
    assert overlapping(spans)
    assert all(a[0] != b[0] and a[1] != b[1] for a, b in overlapping(spans))


def test_only_the_granted_gpus_and_cores_are_used(project, nvml):
    timed(project, spans := project.folder / "spans", variants=2)
    env = nvml | FOUR_GPUS | {"CUDA_VISIBLE_DEVICES": "3,1"}
    confine = lambda: os.sched_setaffinity(0, CORES[-1:])  # noqa: E731
    finish(project.start("abreast", "compare", env=env, preexec_fn=confine))
    assert {launch[2:] for launch in launches(spans)} <= {(g, str(CORES[-1])) for g in "31"}
    assert not overlapping(spans)


@pytest.mark.parametrize(
    ("settings", "seen"),
    [({"gpus": 2}, {"0,1", "2,3"}), ({"gpus": 3}, {"0,1,2"}), ({"exclusive": True}, {"0,1,2,3"})],
)
def test_a_benchmark_gets_several_gpus_or_the_whole_machine(project, nvml, settings, seen):
    timed(project, spans := project.folder / "spans", variants=2, **settings)
    project.compare(env=nvml | FOUR_GPUS | {"CUDA_VISIBLE_DEVICES": "0,1,2,3"})
    assert {launch[2] for launch in launches(spans)} <= seen
    assert all(a[0] != b[0] for a, b in overlapping(spans))


@pytest.mark.parametrize(
    ("settings", "env", "expected"),
    [
        ({"gpus": 5}, {}, "sees 4 of the 5 GPUs"),
        (
            {"env": {"CUDA_VISIBLE_DEVICES": 3}},
            {"SLURM_JOB_ID": "1", "CUDA_VISIBLE_DEVICES": "0"},
            "Slurm granted GPU 0, but CUDA_VISIBLE_DEVICES is set to 3",
        ),
    ],
)
def test_gpus_that_were_not_granted_are_refused(project, nvml, settings, env, expected):
    timed(project, spans := project.folder / "spans", variants=1, **settings)
    assert expected in project.compare(env=nvml | FOUR_GPUS | env, status=3).stdout
    assert not launches(spans)


def test_a_waiting_run_says_what_for_and_a_killed_holder_lets_it_go(project):
    project.commit({"bench.sh": BENCH + "sleep 100", "values": "a 1"})
    project.configure()
    other = neighbour(project)
    other.two_commits()
    other.configure(
        builds={"lib": {"shell": 'echo >>"$BUILD_LOG"'}},
        benchmarks={"suite": json_benchmark(build="lib")},
    )
    with project.start("abreast", "compare", "HEAD", start_new_session=True) as holder:
        wait_until(lambda: project.launches)
        waiter = other.start("abreast", "compare")
        expected = f"Waiting for this machine: measuring cpu/suite/default for {project.path}"
        assert any(expected in line for line in waiter.stderr)
        assert expected in other.status()
        assert not other.builds
        os.killpg(holder.pid, signal.SIGKILL)
    finish(waiter)
    assert other.verdicts() == {"a": "regressed", "b": "unchanged"}


def test_a_real_mpi_launcher_starts_the_ranks(project):
    need_program("mpiexec")
    project.commit({"ranks.c": MPI_PROGRAM})
    project.configure(
        builds={"b": {"shell": "mpicc ranks.c -o ${build}/ranks"}},
        benchmarks={"suite": json_benchmark(build="b", command="${build}/ranks ${output}", mpi=3)},
    )
    project.compare("HEAD")
    assert (project.cases()["a"]["candidate"], project.verdicts()) == (3, {"a": "unchanged"})


def test_the_gpu_budget_holds_and_the_report_says_what_it_left(project, nvml):
    timed(project, spans := project.folder / "spans", variants=12)
    env = nvml | {"FAKE_GPUS": "A100:80,A100:80"}
    assert (
        "will leave about 12 results"
        in project.run("abreast", "plan", "--gpu-budget=7s", env=env).stdout
    )
    done = project.compare("--gpu-budget=7s", "--fail-on-regression", env=env, status=1)
    assert sum(end - start for start, end, *_ in launches(spans)) <= 7e9
    assert "Undecided: the GPU budget of 7 s ran out" in done.stdout
    assert {*project.verdicts("variant", "case").values()} == {"regressed", "undecided"}
    assert len(project.verdicts("variant")) == 12
    project.compare(env=env)
    assert {*project.verdicts("variant", "case").values()} == {"regressed"}
    assert len(launches(spans)) == project.comparison["launches"]


def test_launches_known_to_be_too_long_for_the_gpu_budget_are_not_begun(project, nvml):
    timed(project, spans := project.folder / "spans", variants=2, exclusive=True)
    slow = project.commit({"bench.sh": TIMED.replace("0.03", "0.6")})
    project.env |= nvml | FOUR_GPUS
    project.compare(slow, slow, "--gpu-budget=6s")
    # A run that launches nothing must not make them look short.
    project.git("rm", "bench.sh")
    project.git("commit", "-m", "a slip")
    project.compare("HEAD", status=3)
    assert "too small for one pair" in project.compare(slow, slow, "--gpu-budget=6s").stdout
    assert len(launches(spans)) == 2


def test_a_quick_first_round_does_not_hide_an_earlier_jobs_slow_one(monkeypatch):
    now = [0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    allowance = Allowance(deadline=260, known_round=100)
    allowance.begin_round()
    now[0] = 10
    allowance.end_round()
    now[0] = 111
    with pytest.raises(OutOfTimeError):
        allowance.begin_round()
    assert allowance.longest == 100


def test_a_result_that_the_gpu_budget_never_reached_fails_a_gate(project):
    timed(project, project.folder / "spans", variants=1)
    project.compare("HEAD", "--gpu-budget=1ms", "--fail-on-regression", status=4)
    assert project.verdicts() == {"*": "undecided"}


def test_kills_at_random_moments_leave_nothing_running_and_lose_only_pairs_in_flight(project):
    project.commit({"bench.sh": BENCH + "sleep 0.1 & wait", "values": "a 10\nb 10", "side": "old"})
    project.commit({"values": "a 20\nb 10", "side": "new"})
    build = "echo a 99 >${build}/values; sleep 0.2 & wait; cp values ${build}"
    variants = {"n": {"x": {}, "y": {}}}
    benchmark = json_benchmark(build="b", env={"VALUES": "${build}/values"}, variants=variants)
    project.configure(builds={"b": {"shell": build}}, benchmarks={"suite": benchmark})
    chance, kills = random.Random(6), 6
    for kill in range(kills):
        with project.start("abreast", "compare", start_new_session=True) as process:
            wait_until(lambda: process.poll() is not None or len(survivors(project)) > 2)
            time.sleep(chance.uniform(0, 1.5))
            own = [
                one for one in survivors(project) if one.name().startswith(("python", "abreast"))
            ]
            with suppress(ProcessLookupError, psutil.NoSuchProcess, IndexError):
                chance.choice(own).kill() if kill % 3 else os.killpg(process.pid, signal.SIGKILL)
            process.communicate(timeout=60)
        wait_until(lambda: not survivors(project), seconds=10)
    project.compare()
    assert project.verdicts("variant", "case") == {
        f"{variant}/{case}": verdict
        for variant in "xy"
        for case, verdict in (("a", "regressed"), ("b", "unchanged"))
    }
    assert {*project.table.value} == {0.01, 0.02}
    assert len(project.launches) - project.comparison["launches"] <= 2 * kills


def test_a_job_that_is_still_starting_when_the_command_is_killed_does_not_measure(project):
    project.two_commits()
    project.configure()
    started, site = project.folder / "started", project.folder / "site"
    site.mkdir()
    slow_start = f"""import sys, time
if "run_pack.py" in str(sys.orig_argv):
    open({str(started)!r}, "w").close()
    time.sleep(1)
"""
    (site / "sitecustomize.py").write_text(slow_start)
    with project.start("abreast", "compare", env={"PYTHONPATH": str(site)}) as process:
        wait_until(started.exists)
        process.kill()
    wait_until(lambda: not survivors(project), seconds=20)
    assert not project.launches


@pytest.mark.parametrize("full", ["ABREAST_STORE", "TMPDIR"])
def test_a_full_disk_is_named_and_the_same_command_continues(project, full):
    (disk := project.folder / "disk").mkdir()
    mounted = subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=2m", "none", disk], capture_output=True
    )
    if mounted.returncode:
        pytest.skip("needs the right to mount")
    try:
        fill = '[ "$(wc -l <"$LAUNCH_LOG")" != 7 ] || cat /dev/zero >"$DISK/ballast" 2>/dev/null'
        project.two_commits()
        project.commit({"bench.sh": f"{BENCH}{fill}\n:"})
        project.commit({"values": "a 40\nb 10"})
        project.configure()
        project.env |= {full: str(disk), "DISK": str(disk)}
        errors = project.compare(status=3).stderr
        assert "No space left on device" in errors
        assert "abreast clean" in errors
        (disk / "ballast").unlink()
        project.compare()
        assert project.verdicts() == {"a": "regressed", "b": "unchanged"}
        assert len(project.launches) - project.comparison["launches"] <= 2
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_further_target_that_fails_leaves_a_shared_build_usable(project):
    need_program("cmake")
    cmake = """cmake_minimum_required(VERSION 3.20)
project(p NONE)
add_custom_target(good COMMAND ./note.sh WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
add_custom_target(bad COMMAND false)
"""
    note = '#!/bin/sh\necho >>"$BUILD_LOG"'
    project.commit({"CMakeLists.txt": cmake, "note.sh": note, "bench.sh": BENCH, "values": "a 1"})
    project.configure(
        builds={"b": {"cmake": {}}},
        benchmarks={name: json_benchmark(build="b", targets=name) for name in ("good", "bad")},
    )
    project.compare("HEAD", "--benchmark=good")
    project.compare("HEAD", "--benchmark=bad", status=3)
    project.compare("HEAD", "--benchmark=good", "--fresh")
    assert (project.verdicts(), len(project.builds)) == ({"a": "unchanged"}, 1)
