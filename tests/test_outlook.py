"""What a run says of itself before and while it works, and what it leaves behind."""

import os
from types import SimpleNamespace

import clusters
import pytest
from support import json_benchmark

from abreast.engine.errands import Measuring
from abreast.scheduling import slurm, supervisor
from abreast.scheduling.board import Board
from abreast.scheduling.requests import Request
from abreast.scheduling.supervisor import Job, Supervisor
from abreast.store import Store


@pytest.mark.parametrize(
    ("settings", "gpus"),
    [({}, 1), ({"mpi": {"ranks": 3, "nodes": 3, "launcher": "env"}}, 1), ({"exclusive": True}, 4)],
)
def test_a_plan_counts_the_gpus_that_a_result_keeps_from_others(project, nvml, settings, gpus):
    project.two_commits()
    project.configure(
        platforms={"card": {"gpu": {}}}, benchmarks={"suite": json_benchmark(**settings)}
    )
    shown = project.run("abreast", "plan", env=nvml | {"FAKE_GPUS": ",".join(["A100:80"] * 4)})
    assert f"GPU time: about {2 * gpus}.0 min" in shown.stdout


def test_on_a_cluster_those_are_all_of_each_whole_node(project):
    project.two_commits()
    benchmark = json_benchmark(exclusive=True, mpi={"ranks": 2, "nodes": 2, "launcher": "env"})
    project.configure(platforms={"card": {"gpu": {}}}, benchmarks={"suite": benchmark})
    with clusters.started() as cluster:
        shown = project.run("abreast", "plan", *clusters.PROFILE, env=cluster.env)
    assert "GPU time: about 8.0 min" in shown.stdout


def test_a_job_that_has_started_is_no_longer_said_to_wait(tmp_path, monkeypatch):
    now = 0
    monkeypatch.setattr(supervisor, "time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr(slurm, "states", lambda name: {"7": ("PENDING", "Priority")})
    monkeypatch.setattr(slurm, "nodes", lambda partition: [])
    monkeypatch.setattr(Measuring, "jobs_wanted", lambda self, most: most)
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    board = Board(tmp_path / "run")
    board.open()
    request = Request("gpu", 1, None, (), most_minutes=10, queue_wait=3600, most_jobs=None)
    job = Job("pack", request, 10, list, "", tmp_path / "log", id="7", state="PENDING")
    watching = Supervisor(board.say)
    watching.add(Measuring("Measuring", SimpleNamespace(board=board), ["result"]), job)
    waits = {"slurm-pack": "Measuring waits for a place in gpu (Priority)"}
    watching.step()
    assert board.sayings == waits
    board.tell_of_job("started")
    watching.step()
    assert board.sayings == {}
    now = 60  # Slurm has put it back in the queue.
    watching.step()
    assert board.sayings == waits


def test_a_target_short_of_the_report_is_not_called_stopped(project):
    project.two_commits()
    project.configure()
    project.snakemake("build")
    assert "finished its target" in project.status()


def test_clean_removes_only_the_plans_and_configs_that_no_run_can_still_read(project):
    store = Store.open(str(project.store))
    old, new = ([store.plan(name), store.config_copy(name)] for name in ("old", "new"))
    for path in (*old, *new):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    for path in old:
        os.utime(path, (0, 0))
    project.run("abreast", "clean", "--dry-run")
    assert all(path.exists() for path in old)
    project.run("abreast", "clean", "--older-than=0s")
    assert [path for path in (*old, *new) if path.exists()] == new
