"""Throw-away projects, driven through the real commands."""

import json
import os
import signal
import subprocess
import sysconfig
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
import yaml

from abreast.history.archive import Archive
from abreast.history.records import FORMAT, Commit, Point, Result, Run
from abreast.machines import environment, tools

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
SAMPLES = SHARED / "samples"
RECORDED = ROOT / "tests/fixtures/recorded"
BIN = Path(sysconfig.get_path("scripts"))
COMPILE_ONCE = ROOT / "tests/stand_ins/compile-once"
PLAIN_DEPENDENCIES = '[profile.bench.package."*"]\nopt-level = 0\n'
"""For a Cargo.toml: optimising criterion takes longer than any test gains by it."""

# Reports the lines "name value [unit]" of the file `values`, and logs each launch.
BENCH = r"""#!/bin/sh
echo "$(cat side 2>/dev/null) $2 $MODE" >>"$LAUNCH_LOG"
awk 'BEGIN { printf "[" }
     { printf "%s{\"name\": \"%s\", \"value\": %s, \"unit\": \"%s\"}",
              (NR > 1 ? "," : ""), $1, $2, ($3 ? $3 : "ms") }
     END { print "]" }' "${VALUES:-values}" >"$1"
"""


def need(is_there, what):
    """Skips where something is missing, except in CI, which must have everything."""
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def need_program(name):
    path = tools.find(name, environment.inherited())
    need(path, name)
    return path


def abreast(*args, status=0):
    """For the commands that need no project."""
    done = subprocess.run([BIN / "abreast", *args], capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    return done


def json_benchmark(**settings):
    return {"harness": "json", "command": "./bench.sh ${output}", **settings}


def add_run(folder, commit, values, hardware="box", time=0, subject=""):
    points = [Point(case, "time", "s", "lower", value) for case, value in values.items()]
    place = {"platform": "cpu", "benchmark": "suite", "variant": "default"}
    results = [Result(**place, hardware=hardware, points=points)]
    about = Commit(id=commit, subject=subject, time=time)
    Archive(folder).add(Run(format=FORMAT, recorded=0, commit=about, scope="s", results=results))


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def survivors(project):
    """The processes that its commands started, here or through Slurm."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("BUILD_LOG") == str(project.build_log):
                found.append(process)
    return found


def heed_ctrl_c():
    """A shell makes the jobs that it starts in the background ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def finish(process, status=0):
    try:
        out, err = process.communicate(timeout=600)
    finally:
        process.kill()
    assert process.returncode == status, out + err
    assert "Traceback" not in err, err
    return out, err


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


class Repo:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "--initial-branch=main")

    def git(self, *args):
        settings = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"]
        settings += ["protocol.file.allow=always"]
        argv = ["git", *(word for setting in settings for word in ("-c", setting)), *map(str, args)]
        return subprocess.run(
            argv, cwd=self.path, check=True, capture_output=True, text=True
        ).stdout.strip()

    def write(self, files):
        for name, text in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            if name.endswith(".sh"):
                path.chmod(0o755)

    def commit(self, files, message="change"):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")


class Project(Repo):
    """A repository, with a store of its own. Every path has a space in it."""

    def __init__(self, folder, store="the store"):
        super().__init__(folder / "my project")
        self.folder = folder
        self.store = folder / store
        self.launch_log = folder / "launch log"
        self.build_log = folder / "build log"
        self.env = {
            "ABREAST_STORE": str(self.store),
            "ABREAST_TURNS": str(folder / "turns"),
            "LAUNCH_LOG": str(self.launch_log),
            "BUILD_LOG": str(self.build_log),
        }

    def two_commits(self, before="a 10\nb 10\n", after="a 20\nb 10\n"):
        return (
            self.commit({"bench.sh": BENCH, "values": before, "side": "old"}, "before"),
            self.commit({"values": after, "side": "new"}, "after"),
        )

    def configure(self, **config):
        config.setdefault("benchmarks", {"suite": json_benchmark()})
        self.write({"config/config.yaml": yaml.safe_dump(config, sort_keys=False)})

    def start(self, program, *args, env=None, **options):
        if program == "snakemake" and not (self.path / "Snakefile").exists():
            args = ("--snakefile", ROOT / "Snakefile", "--cores=2", *args)
        return subprocess.Popen(
            [BIN / program, *map(str, args)],
            cwd=self.path,
            env={**os.environ, **self.env, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    def run(self, program, *args, status=0, env=None):
        with self.start(program, *args, env=env) as process:
            out, err = finish(process, status)
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def compare(self, *args, **options):
        return self.run("abreast", "compare", *args, **options)

    def snakemake(self, *args, **options):
        return self.run("snakemake", *args, **options)

    def status(self):
        return self.start("abreast", "status").communicate()[0]

    @property
    def latest(self):
        return self.path / "results/latest"

    @property
    def comparison(self):
        return json.loads((self.latest / "comparison.json").read_text(), parse_constant=pytest.fail)

    @property
    def table(self):
        return pd.read_csv(self.latest / "launches.csv")

    def cases(self, *keys):
        keys = keys or ("case",)
        return {"/".join(case[key] for key in keys): case for case in self.comparison["cases"]}

    def verdicts(self, *keys):
        return {name: case["verdict"] for name, case in self.cases(*keys).items()}

    @property
    def launches(self):
        return [line.split() for line in lines(self.launch_log)]

    @property
    def builds(self):
        return lines(self.build_log)
