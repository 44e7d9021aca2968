"""What goes wrong on a cluster. Each test has a real Slurm to itself."""

import os
import signal
from contextlib import ExitStack

import clusters
import psutil
import pytest
from clusters import BUNDLED_PROFILE, PROFILE, WHERE
from support import BENCH, Project, finish, heed_ctrl_c, json_benchmark, survivors, wait_until

# From its sixth launch on, it is slow for as long as the file `slow` exists.
STALLING = BENCH + '[ "$(wc -l <"$LAUNCH_LOG")" -lt 6 ] || while [ -e "$SLOW" ]; do sleep 0.1; done'
VERDICTS = {"a": "regressed", "b": "unchanged"}
PREEMPTING = """PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
PartitionName=requeue Nodes=g1,g2 PriorityTier=0 PreemptMode=REQUEUE
PartitionName=cancel Nodes=g1,g2 PriorityTier=0 PreemptMode=CANCEL"""


@pytest.fixture
def start(project):
    with ExitStack() as running:

        def start_cluster(*args, **options):
            cluster = running.enter_context(clusters.started(*args, **options))
            project.env |= cluster.env
            return cluster

        yield start_cluster


def stalling(project, script=STALLING, **config):
    project.commit({"bench.sh": script, "values": "a 10\nb 10\n", "side": "old"})
    project.commit({"values": "a 20\nb 10\n", "side": "new"})
    command = f'MODE="{WHERE}" ./bench.sh ${{output}}'
    project.configure(benchmarks={"suite": json_benchmark(command=command)}, **config)
    (slow := project.folder / "slow").touch()
    project.env["SLOW"] = str(slow)
    return slow


def stalled(project, **options):
    process = project.start("abreast", "compare", *PROFILE, **options)
    wait_until(lambda: len(project.launches) >= 6)
    return process


def assert_continued(project, jobs=2):
    assert project.verdicts() == VERDICTS
    assert project.table.job.nunique() == jobs
    assert project.table.dropna(subset="pair").groupby("pair").job.nunique().max() == 1
    assert len(project.launches) - project.comparison["launches"] <= 2 * (jobs - 1)


def test_a_controller_that_is_away_delays_a_submission_and_misses_an_end(project, start):
    cluster = start("MessageTimeout=2")
    slow = stalling(project)
    hold = 'touch "$BUILD_LOG"; until [ -e "$BUILD_LOG.go" ]; do sleep 0.1; done'
    project.configure(
        builds={"lib": {"shell": f'[ "$(cat side)" = old ] || {{ {hold}; }}'}},
        benchmarks={"suite": json_benchmark(build="lib")},
    )
    project.snakemake("build", *BUNDLED_PROFILE, "--config", "baseline=HEAD~1", "candidate=HEAD~1")
    with project.start("abreast", "compare", *PROFILE) as process:
        wait_until(project.build_log.exists)
        cluster.control("stop-ctld")
        (project.folder / "build log.go").touch()
        wait_until(lambda: "Measuring 1 result waits for Slurm" in project.status())
        cluster.control("start")
        wait_until(lambda: len(project.launches) >= 6)
        cluster.control("stop-ctld")
        slow.unlink()
        finish(process)
    assert_continued(project, jobs=1)
    cluster.control("start")


def test_accounts_and_an_outage_of_their_database(project, start):
    cluster = start("AccountingStorageEnforce=associations,qos", has_accounting=True)
    for words in ("qos quick", "account lab qos=normal,quick", "user root account=lab"):
        cluster.run("sacctmgr", "-i", "add", *words.split())
    slow = stalling(project, slurm={"account": "nobody"})
    refused = project.run("abreast", "doctor", *PROFILE, status=3)
    assert "Invalid account or account/partition combination" in refused.stdout
    assert "Invalid account" in project.compare(*PROFILE, status=3).stdout

    slurm = {"slurm": {"account": "lab"}, "platforms": {"cpu": {"slurm": {"qos": "quick"}}}}
    project.configure(**slurm)
    with stalled(project) as process:
        cluster.control("stop-dbd")
        assert cluster.queue("%a %q") == ["lab quick"]
        slow.unlink()
        finish(process)
    project.compare(*PROFILE, "--fresh")
    assert project.verdicts() == VERDICTS


def test_a_cancelled_job_is_reported_beside_the_rest_and_another_run_continues(project, start):
    cluster = start()
    slow = stalling(project)
    quick = json_benchmark(platforms=["card"])
    quick["command"] = """echo '[{"name": "a", "value": 1, "unit": "s"}]' >${output}"""
    project.configure(
        platforms={"cpu": {}, "card": {"gpu": {}}},
        benchmarks={"suite": json_benchmark(platforms=["cpu"]), "quick": quick},
    )
    with stalled(project) as process:
        cluster.run("scancel", "--partition=cpu")
        shown, _ = finish(process, status=3)
    assert "ended as CANCELLED" in shown
    verdicts = project.verdicts("benchmark", "case")
    assert (verdicts["quick/a"], verdicts["suite/*"]) == ("unchanged", "failed")
    assert "crashed" not in shown
    assert len(cluster.jobs(project)) == 2
    wait_until(lambda: not survivors(project))
    slow.unlink()
    project.compare(*PROFILE, "--benchmark=suite")
    assert_continued(project)


def test_a_job_stops_before_its_limit_or_is_stopped_at_it_and_another_continues(project, start):
    cluster = start()
    # Together, since Slurm's shortest limit is a minute.
    paced = BENCH + '[ -s "$SLOW" ] || echo "$SLURM_JOB_ID" >"$SLOW"\n'
    paced += '[ "$SLURM_JOB_ID" != "$(cat "$SLOW")" ] || sleep 5'
    stalling(project, paced, slurm={"time_limit": "1m"})
    other = Project(project.folder / "other")
    other.env |= cluster.env
    slow = stalling(other)
    with project.start("abreast", "compare", *PROFILE) as stopping, stalled(other) as stopped:
        [job] = cluster.queue("%i", project=other)
        cluster.run("scontrol", "update", f"JobId={job}", "EndTime=now+2")
        wait_until(lambda: cluster.queue("%T", project=other)[0] == "TIMEOUT")
        slow.unlink()
        finish(stopped)
        finish(stopping)
    assert_continued(other)
    assert_continued(project)
    assert len(project.launches) == project.comparison["launches"]
    wait_until(cluster.is_idle)
    assert cluster.queue("%T %l", project=project) == ["COMPLETED 1:00"] * 2


@pytest.mark.parametrize("mode", ["requeue", "cancel"])
def test_a_preempted_job_continues_on_another_node(project, start, mode):
    cluster = start(PREEMPTING)
    slow = stalling(project, platforms={"card": {"gpu": {}, "slurm": {"partition": mode}}})
    with stalled(project) as process:
        [[job, node]] = map(str.split, cluster.queue("%i %N"))
        cluster.occupy("--partition=gpu", f"--nodelist={node}", "--exclusive")
        wait_until(lambda: cluster.queue("%T")[0] in ("PENDING", "PREEMPTED"))
        slow.unlink()
        if mode == "requeue":  # Slurm would hold it back for two minutes.
            cluster.run("scontrol", "update", f"JobId={job}", "StartTime=now")
        finish(process)
    assert {place.split(":")[1] for _, place in project.launches} == {"g1", "g2"}
    assert_continued(project)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ending_the_command_ends_its_jobs(project, start, number):
    cluster = start()
    slow = stalling(project, platforms={"cpu": {}, "card": {"gpu": {}}})
    with cluster.drained("g1,g2"):
        with stalled(project, start_new_session=True, preexec_fn=heed_ctrl_c) as process:
            assert sorted(cluster.queue("%T")) == ["PENDING", "RUNNING"]
            os.killpg(process.pid, number)
            finish(process, status=130 if number == signal.SIGINT else -number)
        wait_until(lambda: cluster.is_idle() and not survivors(project), seconds=20)
    assert "stopped before its report" in project.status()
    slow.unlink()
    project.compare(*PROFILE, "--platform=cpu")
    assert_continued(project)


def test_a_job_whose_process_is_killed_continues_in_another(project, start):
    start()
    slow = stalling(project)
    with stalled(project) as process:
        jobs = [one for one in survivors(project) if "run_pack.py" in str(one.cmdline())]
        launch = next(one for one in survivors(project) if "./bench.sh" in one.cmdline())
        max(jobs, key=lambda one: len(one.parents())).kill()
        assert not psutil.wait_procs([launch], timeout=10)[1]
        slow.unlink()
        finish(process)
    assert_continued(project)


def test_a_queue_that_never_moves_fails_only_its_platforms(project, start, nvml):
    cluster = start()
    project.two_commits()
    stuck = {"gpu_model": "mi250", "queue_wait": "2s"}
    project.configure(
        platforms={
            "fine": {"gpu": {"arch": "80"}, "slurm": {"gpu_model": "a100"}},
            "measuring": {"gpu": {"arch": "80"}, "slurm": stuck},
            "asking": {"gpu": {}, "slurm": stuck},
            "building": {"gpu": {"arch": "90"}, "slurm": {"build_partition": "shut", **stuck}},
        },
        builds={"lib": {"shell": ": ${arch}"}},
        benchmarks={"suite": json_benchmark(build="lib")},
    )
    cluster.run("scontrol", "create", "PartitionName=shut", "Nodes=g2")
    project.snakemake("build", *BUNDLED_PROFILE, "--config", "platform=fine")
    with cluster.drained("g2"):
        shown = project.compare(*PROFILE, env=nvml, status=3).stdout
        wait_until(cluster.is_idle, seconds=10)
    assert project.verdicts("platform", "case") == {
        "fine/a": "regressed",
        "fine/b": "unchanged",
        **{f"{name}/*": "failed" for name in ("measuring", "asking", "building")},
    }
    assert "it waited over 2 s for a place in gpu" in shown
    assert "was not built: it waited over 2 s for a place in shut" in shown
    assert "architecture is unknown" in shown
