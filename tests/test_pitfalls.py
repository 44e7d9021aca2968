"""Mistakes that similar tools have made, where no test of a feature rules them out."""

import json
import os
import sys
from types import SimpleNamespace

import pytest
from support import RECORDED, ROOT, abreast

from abreast.engine.slurm_executor import _sbatch_options, site_of
from abreast.scheduling.requests import Request, Site
from abreast.scheduling.slurm import SlurmError, can_never_start
from abreast.settings.platforms import SiteSettings

NVBENCH = ROOT / "tests/stand_ins/nvbench.py"
# Lists one state, and on the candidate's side loses all its samples, as NVBench does.
THROTTLED = f"""#!{sys.executable}
import json, pathlib, sys
document = json.loads(pathlib.Path("{RECORDED}/nvbench-throttled.json").read_text())
[bench] = document["benchmarks"]
if "--json" not in sys.argv:
    sys.exit(print(json.dumps({{"benchmarks": [{{**bench, "index": 0, "axes": None}}]}})))
bench["states"][0]["name"] = "Device=0"
if pathlib.Path("side").read_text() == "new":
    print("Warn: GPU throttled below threshold")
else:
    mean = {{"tag": "nv/cold/time/gpu/mean", "data": [{{"name": "value", "value": "1e-3"}}]}}
    bench["states"][0]["summaries"].append(mean)
pathlib.Path(sys.argv[sys.argv.index("--json") + 1]).write_text(json.dumps(document))
"""


def diff(folder, old, new, *args, status=0):
    """The cases, read as strictly as a browser reads JSON."""
    (folder / "old").write_text(old)
    (folder / "new").write_text(new)
    abreast("diff", folder / "old", folder / "new", f"--json={folder}/c.json", *args, status=status)
    return json.loads((folder / "c.json").read_text(), parse_constant=pytest.fail)["cases"]


def test_a_counter_that_is_not_finite_costs_only_itself_and_leaves_strict_json(tmp_path):
    row = '{"name": "%s", "run_type": "iteration", "real_time": 1, "cpu_time": 1, "hits": %s}'
    old, new = (
        f'{{"benchmarks": [{row % ("odd", odd)}, {row % ("plain", plain)}]}}'
        for odd, plain in (("inf", 0), ("NaN", 2))
    )
    found = diff(tmp_path, old, new, "--metric=hits", "--direction=lower", status=3)
    assert {case["case"]: (case["candidate"], case["change"]) for case in found} == {
        "odd": (None, None),
        "plain": (2, None),
    }


def test_a_case_whose_samples_were_all_throttled_fails_with_nvbenchs_warning(project):
    project.commit({"bench.sh": THROTTLED, "side": "old"})
    project.commit({"side": "new"})
    project.configure(benchmarks={"suite": {"harness": "nvbench", "command": "./bench.sh"}})
    shown = project.compare(status=3).stdout
    [case] = project.comparison["cases"]
    assert (case["verdict"], case["faulty"], case["change"]) == ("failed", ["candidate"], None)
    assert "GPU throttled below threshold" in shown


def test_every_launch_of_cub_measures_and_run_py_is_never_started(project):
    project.commit({"factor": "1", "run.py": "import os; open(os.environ['BUILD_LOG'], 'w')"})
    project.configure(
        builds={"b": {"shell": f"install -D '{NVBENCH}' ${{build}}/bin/cub.bench.sum.base"}},
        benchmarks={
            "direct": {"build": "b", "harness": "cub", "args": ["-b", "no_axes"]},
            "replayed": {"harness": "cub", "command": "python3 run.py"},
        },
    )
    project.compare("HEAD", env={"RECORDED": str(RECORDED)}, status=3)
    assert "replays earlier numbers" in project.cases("benchmark")["replayed"]["note"]
    assert not project.build_log.exists()
    assert (
        sum("--json" in words for words in project.launches) == project.comparison["launches"] > 0
    )


@pytest.mark.parametrize(("model", "gpus"), [(None, "--gpus=2"), ("v100-32", "--gpus=v100-32:2")])
def test_a_job_with_two_gpus_is_one_task_and_has_no_tasks_per_gpu(model, gpus):
    site = Site({}, SiteSettings(), lambda resources, cpus: _sbatch_options(None, resources, cpus))
    request = Request("gpu", 3, None, (), 60, 60, None, gpus=2, gpu_model=model)
    options = [word for word in site.options(request, 5) if "gpu" in word or "task" in word]
    assert sorted(options) == sorted([gpus, "--ntasks=1", "--cpus-per-task=3", "--partition=gpu"])


@pytest.mark.parametrize(
    ("said", "is_queue_full", "may_pass"),
    [
        ("AssocMaxSubmitJobLimit", True, False),
        ("QOSGrpSubmitJobsLimit", True, False),
        ("QOSMaxWallDurationPerJobLimit", False, False),
        ("Communication connection failure", False, True),
        ("Error configuring interconnect", False, False),
    ],
)
def test_only_a_refusal_that_can_pass_is_waited_out(said, is_queue_full, may_pass):
    assert (SlurmError(said).is_queue_full, SlurmError(said).may_pass) == (is_queue_full, may_pass)


def test_a_job_that_can_never_start_is_told_from_one_that_waits_its_turn():
    lasting = ["QOSMinGRES", "AssocMaxCpuPerNode", "InvalidAccount", "QOSNotAllowed"]
    passing = ["Priority", "QOSMaxNodePerUserLimit", "AssocGrpGRES", "ReqNodeNotAvail"]
    assert [*filter(can_never_start, lasting + passing)] == lasting


@pytest.mark.parametrize("name", ["cluster", "clusters", "slurm_cluster"])
def test_jobs_are_looked_for_on_the_cluster_that_a_profile_sends_them_to(monkeypatch, name):
    monkeypatch.setattr(os, "environ", {})
    resource = SimpleNamespace(evaluate=lambda *_, **__: SimpleNamespace(value="other"))
    settings = SimpleNamespace(_parsed_default_resources={name: resource})
    site_of(SimpleNamespace(resource_settings=settings, dryrun=True), SiteSettings())
    assert os.environ["SLURM_CLUSTERS"] == "other"
