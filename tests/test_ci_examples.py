"""The workflows and pipelines that docs/github.md offers."""

import os
import re
import subprocess
from xml.etree import ElementTree

import pytest
import yaml
from support import BIN, ROOT

MANUAL = (ROOT / "docs/github.md").read_text()
WORKFLOW = yaml.safe_load((ROOT / ".github/workflows/benchmark.yml").read_text())
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def test_the_manual_shows_the_linted_workflow():
    assert (ROOT / "examples/github/gpu-runner.yml").read_text() in MANUAL


@pytest.mark.parametrize("path", sorted((ROOT / "examples/github").iterdir()), ids=lambda p: p.name)
def test_a_ready_workflow_gives_inputs_that_exist(path):
    [job] = yaml.safe_load(path.read_text())["jobs"].values()
    # YAML 1.1 reads the key `on` as true.
    assert {"runner"} <= job["with"].keys() <= WORKFLOW[True]["workflow_call"]["inputs"].keys()


def test_only_an_accepted_request_reaches_the_runner_and_always_gets_its_answer():
    jobs, accepted = WORKFLOW["jobs"], "needs.accept.outputs.request != ''"
    assert (jobs["measure"]["if"], jobs["post"]["if"]) == (accepted, f"always() && {accepted}")
    assert jobs["measure"]["permissions"] == {"contents": "read"}
    for name, job in jobs.items():
        given = job["steps"][-1]["with"]
        assert given["command"] == name
        assert given.keys() <= ACTION["inputs"].keys()
        assert ("inputs.runner" in job["runs-on"]) == (name == "measure")


def test_the_commands_for_gitlab_and_jenkins_fail_on_a_regression(project):
    before, _ = project.two_commits()
    project.git("update-ref", "refs/remotes/origin/release", before)
    project.configure()
    env = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": before, "CHANGE_TARGET": "release"}
    env |= {"PATH": f"{BIN}:{os.environ['PATH']}", **project.env}
    commands = re.findall(r"abreast compare .*--fail-on-regression", MANUAL)
    assert len(commands) == 2
    for command in commands:
        done = subprocess.run(["sh", "-c", command], cwd=project.path, env=os.environ | env)
        failures = ElementTree.parse(project.path / "junit.xml").findall(".//failure")
        assert (done.returncode, len(failures)) == (1, 1)
        (project.path / "junit.xml").unlink()
