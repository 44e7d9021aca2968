"""Abreast in fresh environments, away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import clusters
import pytest
from support import ROOT, Repo, json_benchmark, need
from uv import find_uv_bin

pytestmark = pytest.mark.xdist_group("installed")

SNAKEFILE = "import abreast\ninclude: abreast.SNAKEFILE\n"


def uv(*args):
    done = subprocess.run([find_uv_bin(), *map(str, args)], capture_output=True, text=True)
    need("Failed to fetch" not in done.stderr, f"a package index: {done.stderr}")
    assert done.returncode == 0, done.stderr


def contents(package):
    """Of each file, whether it may be run."""
    folders = os.walk(package, followlinks=True)
    walked = (Path(folder, name) for folder, _, names in folders for name in names)
    return {
        str(path.relative_to(package)): os.access(path, os.X_OK)
        for path in walked
        if "__pycache__" not in path.parts
    }


@pytest.fixture(scope="module")
def cluster():
    with clusters.started() as cluster:
        yield cluster


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    """The environment's folder. What it was installed from is gone."""
    folder = tmp_path_factory.mktemp(request.param)
    clone = Repo(folder / "clone")
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in clone.git("-C", ROOT, *listing).strip("\0").split("\0"):
        if os.path.lexists(ROOT / name):
            (clone.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone.path / name, follow_symlinks=False)
    if request.param == "wheel":
        uv("build", clone.path)  # It builds the wheel from the sdist.
        [package] = clone.path.glob("dist/*.whl")
    else:
        clone.git("add", ".")
        clone.git("commit", "-m", "As it is now")
        package = f"git+{clone.path.as_uri()}"
    environment = folder / "an environment"
    uv("venv", "--python", sys.executable, environment)
    uv("pip", "install", "--python", environment, package)
    shutil.rmtree(clone.path)
    return environment


@pytest.fixture
def run(project, installed):
    project.two_commits()
    project.commit({"Snakefile": SNAKEFILE, "values": "a 40\nb 10\n"})
    project.configure(
        builds={"lib": {"shell": 'echo "on $SLURM_JOB_PARTITION" >>"$BUILD_LOG"'}},
        benchmarks={"suite": json_benchmark(build="lib")},
    )
    # Without bytecode, every job would compile its imports anew.
    project.env |= {"PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}
    return lambda program, *args: project.run(installed / "bin" / program, *args)


def test_every_file_is_installed_with_its_mode(installed):
    [package] = installed.glob("lib/python*/site-packages/abreast")
    assert contents(package) == contents(ROOT / "src/abreast")


def test_it_compares_on_this_machine(project, run):
    assert run("snakemake", "--cores=2", "compare").stdout.startswith("Slower: 1 regressed")
    assert "regressed" in (project.latest / "report.html").read_text()
    assert project.builds == ["on "] * 2


def test_it_compares_on_slurm(project, run, cluster):
    project.env |= cluster.env
    assert run("abreast", "compare", *clusters.PROFILE).stdout.startswith("Slower: 1 regressed")
    assert cluster.jobs(project) == [("cpu", "build"), ("cpu", "build"), ("cpu", "run")]
    assert project.builds == ["on cpu"] * 2
