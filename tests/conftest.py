import os
import subprocess
import sysconfig
from pathlib import Path

import pytest
from actions import Actions
from hub import serving
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright
from support import COMPILE_ONCE, ROOT, Project, need, need_program

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def nvml(tmp_path_factory):
    """The variable that makes the real pynvml load a stand-in for the driver's library."""
    folder = tmp_path_factory.mktemp("nvml")
    source = ROOT / "tests/stand_ins/nvml.c"
    subprocess.run(
        ["cc", "-w", "-shared", "-fPIC", source, "-o", folder / "libnvidia-ml.so.1"], check=True
    )
    return {"LD_LIBRARY_PATH": str(folder), "FAKE_GPUS": "A100:80"}


@pytest.fixture(scope="session")
def cuda():
    """The variables for the real nvcc, from NVIDIA's wheels."""
    toolkit = Path(sysconfig.get_path("purelib"), "nvidia/cu13")
    need((toolkit / "bin/nvcc").exists(), "nvcc: scripts/setup cuda")
    return {"PATH": f"{toolkit}/bin:{os.environ['PATH']}", "LIBRARY_PATH": f"{toolkit}/lib"}


@pytest.fixture(scope="session")
def shared_crates(tmp_path_factory):
    """The variables with which all tests together compile criterion once."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "crates"
    folder.mkdir(exist_ok=True)
    return {"RUSTC_WRAPPER": str(COMPILE_ONCE), "COMPILED_CRATES": str(folder)}


@pytest.fixture
def hub(project):
    with serving(project) as hub:
        yield hub


@pytest.fixture
def actions(project, hub):
    return Actions(project, hub)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need_program("chromium"))
