"""A failure costs only its own rows, and nothing is left running."""

import os
import signal

import pytest
from support import BENCH, heed_ctrl_c, is_alive, json_benchmark, lines, wait_until

ON_CANDIDATE = 'if [ "$(cat side)" = new ]; then %s; else ./bench.sh ${output}; fi'


@pytest.mark.parametrize(
    ("trouble", "reason"),
    [
        ("echo boom; kill -SEGV $$$$", "crashed with signal 11"),
        ("./bench.sh ${output}; echo boom; exit 7", "exited with status 7"),
        ("echo boom", "empty or missing"),
        ("echo boom; echo '[]' >${output}", "holds no case"),
        ("echo boom; echo '[{\"name\":' >${output}", "cut short"),
        ("echo boom; sleep 100", "timed out after 2 s"),
    ],
)
def test_a_broken_benchmark_fails_alone_and_shows_its_log(project, trouble, reason):
    project.two_commits()
    broken = json_benchmark(command=ON_CANDIDATE % trouble, timeout="2s")
    project.configure(benchmarks={"broken": broken, "good": json_benchmark()})
    done = project.compare(status=3)
    assert project.verdicts("benchmark", "case") == {
        "good/a": "regressed",
        "good/b": "unchanged",
        "broken/a": "failed",
        "broken/b": "failed",
    }
    for shown in (done.stdout, (project.latest / "report.md").read_text()):
        assert reason in shown
        assert "boom" in shown


def test_a_launch_that_falls_silent_is_not_credited_with_earlier_output(project):
    project.two_commits()
    command = 'if [ "$(cat "$LAUNCH_LOG" | wc -l)" -lt 6 ]; then ./bench.sh ${output}; fi'
    project.launch_log.touch()
    project.configure(benchmarks={"suite": json_benchmark(command=command)})
    project.compare(status=3)
    assert set(project.verdicts().values()) == {"failed"}


def test_bad_values_fail_only_their_case(project):
    project.two_commits("a 1\nb 1\nc 1\n", "a 1\nb nan\nc 1 MB\n")
    project.configure()
    project.compare(status=3)
    assert project.verdicts() == {"a": "unchanged", "b": "failed", "c": "failed"}
    assert "cannot compare 's' with 'B'" in project.cases()["c"]["note"]


def test_a_failed_build_is_reported_and_tried_again_from_scratch(project):
    project.two_commits()
    cure = project.folder / "cure"
    build = (
        'cat side >>"$BUILD_LOG"; echo >>"$BUILD_LOG"; test ! -e litter; touch litter\n'
        f'[ "$(cat side)" = old ] || [ -e "{cure}" ] || {{ echo "error: no luck"; exit 1; }}'
    )
    project.configure(
        builds={"lib": {"shell": build}},
        benchmarks={"built": json_benchmark(build="lib"), "script": json_benchmark()},
    )
    done = project.snakemake("compare", status=1)
    assert "candidate: build failed" in done.stdout
    assert "error: no luck" in done.stdout
    assert project.verdicts("benchmark", "case") == {
        "built/*": "failed",
        "script/a": "regressed",
        "script/b": "unchanged",
    }
    cure.touch()
    project.compare()
    assert project.verdicts("benchmark", "case")["built/a"] == "regressed"
    assert sorted(project.builds) == ["new", "new", "old"]


def test_a_failed_benchmark_is_tried_again(project):
    project.two_commits()
    cure = project.folder / "cure"
    command = f'test -e "{cure}" && ./bench.sh ${{output}}'
    project.configure(benchmarks={"suite": json_benchmark(command=command)})
    project.compare(status=3)
    cure.touch()
    project.compare()
    assert project.verdicts() == {"a": "regressed", "b": "unchanged"}


def test_a_program_that_neither_side_has_is_a_failure(project):
    project.two_commits()
    project.configure(benchmarks={"suite": json_benchmark(command="${source}/bnech.sh")})
    assert "bnech.sh. Check 'command'," in project.compare(status=3).stdout


SPAWNER = """#!/bin/sh
sleep 100 & echo $! >>"$PIDS"
(setsid sleep 100 & echo $! >>"$PIDS")
trap '' TERM INT
echo $$ >>"$PIDS"
sleep 100
"""


@pytest.fixture
def spawning(project):
    project.commit({"bench.sh": SPAWNER})
    project.env["PIDS"] = str(project.folder / "pids")
    return lambda: [int(pid) for pid in lines(project.folder / "pids")]


def test_the_time_limit_ends_the_whole_process_tree(project, spawning):
    project.configure(timeout="1s")
    project.compare("HEAD", status=3)
    assert len(spawning()) == 6
    assert not any(map(is_alive, spawning()))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_to_the_command_ends_the_whole_process_tree(project, spawning, number):
    project.configure()
    with project.start("abreast", "compare", "HEAD", preexec_fn=heed_ctrl_c) as process:
        wait_until(lambda: len(spawning()) == 3)
        process.send_signal(number)
        _, errors = process.communicate(timeout=30)
    assert process.returncode not in (0, 1)
    assert "Traceback" not in errors
    wait_until(lambda: not any(map(is_alive, spawning())), seconds=10)


def test_a_killed_comparison_resumes_from_its_launches(project):
    project.two_commits()
    project.commit({"bench.sh": BENCH + "sleep 0.1\n"})
    project.configure()
    with project.start("abreast", "compare", "HEAD~2", start_new_session=True) as process:
        wait_until(lambda: len(project.launches) >= 9)
        os.killpg(process.pid, signal.SIGKILL)
    [journal] = project.store.glob("series/*/*/journal.jsonl")
    with journal.open("a") as file:
        file.write('{"type": "round", "launches": [{"si')
    project.compare("HEAD~2")
    assert project.verdicts() == {"a": "regressed", "b": "unchanged"}
    assert project.table.query("job == 1").pair.nunique() >= 3
    assert len(project.launches) - project.comparison["launches"] <= 2


def test_comparisons_side_by_side_share_a_build_and_never_compile_while_measuring(project):
    project.two_commits()
    project.commit({"side": "newer"})
    build = 'echo "$(cat side)" >>"$BUILD_LOG"; '
    build += 'touch "$BUILD_LOG.$$$$"; sleep 1; rm "$BUILD_LOG.$$$$"'
    alone = 'test -z "$(ls "$BUILD_LOG".* 2>/dev/null)" && mkdir "$LAUNCH_LOG.busy"'
    command = f'{alone} || exit 1; ./bench.sh ${{output}}; rmdir "$LAUNCH_LOG.busy"'
    project.configure(
        builds={"lib": {"shell": build}},
        benchmarks={"suite": json_benchmark(build="lib", command=command)},
    )
    runs = [
        project.start("abreast", "compare", "HEAD~2", candidate)
        for candidate in ("HEAD~1", "HEAD", "HEAD")
    ]
    outputs = [run.communicate(timeout=120) for run in runs]
    assert [run.returncode for run in runs] == [0, 0, 0], outputs
    assert all(out.startswith("Slower") for out, _ in outputs)
    assert sorted(project.builds) == ["new", "newer", "old"]
    assert len(project.launches) == 2 * 16


def test_a_case_that_only_some_launches_report_is_not_dropped_silently(project):
    project.two_commits()
    project.configure(
        benchmarks={"suite": json_benchmark(command="./bench.sh ${output}; echo late 1 >>values")}
    )
    project.compare(status=3)
    assert project.verdicts() == {"a": "regressed", "b": "unchanged", "late": "failed"}


def test_a_slurm_job_with_too_few_gpus_measures_nothing(project):
    project.two_commits()
    project.configure(platforms={"card": {"gpu": {"count": "2"}}})
    done = project.compare(env={"SLURM_JOB_ID": "1", "CUDA_VISIBLE_DEVICES": "0"}, status=3)
    assert "sees 1 of the 2 GPUs" in done.stdout
    assert project.launches == []
