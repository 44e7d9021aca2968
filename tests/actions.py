"""Stands in for the Actions runner: runs the Action's own shell steps, a job at a time."""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from io import StringIO
from unittest.mock import patch

import yaml
from hub import BOT, LONG_AGO, NAME, TOKEN, event
from support import BENCH, BIN, ROOT, json_benchmark

from abreast.github.accepting import Gate
from abreast.github.request import Request

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
ASKED_AT = "2026-05-05T12:00:00Z"
PULL = 7


def person(login):
    return {"login": login, "type": "User"}


class Actions:
    """A project with a pull request that doubles the case `a`, and the runs of its workflow."""

    def __init__(self, project, hub):
        self.project, self.hub = project, hub
        self.runner = project.folder / "runner"
        self.temp, self.workspace = (
            self.runner / "_work/_temp",
            self.runner / "_work/library/library",
        )
        for folder in (self.temp, self.workspace):
            folder.mkdir(parents=True)
        (self.runner / ".runner").touch()
        (self.temp / "abreast").symlink_to(sys.prefix)
        self.folder = self.temp / "abreast-outcome"
        self.log = self.summary = ""
        self._runs = itertools.count(1)
        self.variables = {
            **project.env,
            "GITHUB_SERVER_URL": hub.url,
            "GITHUB_API_URL": hub.url,
            "GITHUB_REPOSITORY": NAME,
            "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_RUN_ID": "0",
            "no_proxy": "127.0.0.1",
            **{f"GITHUB_{n}": str(self.temp / n) for n in ("EVENT_PATH", "OUTPUT", "STEP_SUMMARY")},
        }

    def configure(self, files=None, **config):
        config.setdefault("benchmarks", {"suite": json_benchmark()})
        own = {"bench.sh": BENCH.replace("$LAUNCH_LOG", "/dev/null"), "values": "a 10\nb 10\n"}
        return self.project.commit(
            {**own, "config/config.yaml": yaml.safe_dump(config), **(files or {})}
        )

    def open_pull(self, files=None, fork=False, target="main", author=None):
        git = self.project.git
        git("switch", "--quiet", "--detach", target)
        head = self.project.commit(files or {"values": "a 20\nb 10\n"}, "Slow it down")
        git("update-ref", f"refs/pull/{PULL}/head", head)
        git("switch", "--quiet", "main")
        repo = {"full_name": "contributor/library" if fork else NAME, "pushed_at": LONG_AGO}
        self.hub.pulls[PULL] = {
            "number": PULL,
            "state": "open",
            "updated_at": ASKED_AT,
            "user": author or person("contributor"),
            "head": {"ref": "topic", "sha": head, "repo": repo},
            "base": {"ref": target, "sha": "0" * 40, "repo": {"full_name": NAME}},
        }
        self.hub.pushes["refs/heads/topic"] = []
        self.note_push(head, LONG_AGO)
        return head

    def note_push(self, commit, time, login="contributor"):
        self.hub.pulls[PULL]["head"]["sha"] = commit
        self.hub.pulls[PULL]["head"]["repo"]["pushed_at"] = time
        push = {"after": commit, "timestamp": time, "actor": person(login)}
        self.hub.pushes["refs/heads/topic"].insert(0, push)

    def comment(self, body, login="maintainer", action="created", on_pull=True):
        user = BOT if login == BOT["login"] else person(login)
        self.hub.add_comment(str(PULL), body, user)
        comment = {"body": body, "user": user, "created_at": ASKED_AT}
        issue = {"number": PULL, **({"pull_request": {"url": "x"}} if on_pull else {})}
        payload = event(f"issue-comment-{action}", comment=comment, issue=issue, sender=user)
        return self.occur("issue_comment", payload)

    def label(self, name="benchmark", login="maintainer", action="labeled"):
        self.hub.labels.add(name)
        given = {"pull_request": self.hub.pulls[PULL], "sender": person(login)}
        given |= {"label": {"name": name}} if "labeled" in action else {}
        return self.occur("pull_request_target", event(f"pull-request-{action}", **given))

    def push(self, before, after, branch="main", **facts):
        given = {"ref": f"refs/heads/{branch}", "before": before, "after": after, **facts}
        repository = {"default_branch": "main", "pushed_at": 1577836800}
        return self.occur("push", event("push", repository=repository, **given), after)

    def occur(self, kind, payload, commit=None):
        (self.temp / "EVENT_PATH").write_text(json.dumps(payload))
        self.variables |= {"GITHUB_EVENT_NAME": kind, "GITHUB_RUN_ID": str(next(self._runs))}
        self.variables["GITHUB_SHA"] = commit or self.project.git("rev-parse", "main")
        shutil.rmtree(self.folder, ignore_errors=True)
        return self

    def job(self, command, status=0, **inputs):
        """Its output. The steps that install and move artifacts need the live service."""
        defaults = {name: about.get("default") for name, about in ACTION["inputs"].items()}
        inputs = defaults | {"token": TOKEN} | inputs
        self._begin()
        for step in ACTION["runs"]["steps"]:
            if "run" in step and step.get("if") == f"inputs.command == '{command}'":
                own = {
                    k: inputs[re.fullmatch(r"\${{ inputs\.(\w+) }}", v)[1]]
                    for k, v in step["env"].items()
                }
                done = subprocess.run(
                    ["bash", "-e", "-c", step["run"]],
                    cwd=self.workspace,
                    env={**os.environ, **self.variables, **own},
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                    timeout=300,
                )
                self.log += done.stdout
                assert "Traceback" not in done.stdout, done.stdout
                if done.returncode:
                    break
        assert done.returncode == status, self.log
        return self._end()

    def run(self, status=0, **inputs):
        request = self.job("accept")
        self.job("measure", request=request, **inputs)
        measured = self.log, self.summary
        self.job("post", status, request=request)
        self.log, self.summary = measured[0] + self.log, measured[1] + self.summary

    def start_post(self, request, folder, variables):
        argv = [BIN / "abreast", "github", "post", "--request", request, "--folder", folder]
        return subprocess.Popen(argv, env=variables | {"GITHUB_TOKEN": TOKEN})

    def call(self, function, *args):
        """In this process, which is much quicker."""
        self._begin()
        with (
            patch.dict(os.environ, self.variables, GITHUB_TOKEN=TOKEN),
            chdir(self.workspace),
            redirect_stdout(StringIO()),
        ):
            try:
                return function(*args)
            finally:
                self._end()

    def accept(self):
        self.call(lambda: Gate("config/config.yaml", "benchmarks").accept())
        return Request.decode(request) if (request := self._end()) else None

    def _begin(self):
        self.log = ""
        for name in ("OUTPUT", "STEP_SUMMARY"):
            (self.temp / name).write_text("")

    def _end(self):
        self.summary = (self.temp / "STEP_SUMMARY").read_text()
        return (self.temp / "OUTPUT").read_text().strip().removeprefix("request=")
