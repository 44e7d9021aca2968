import os
import subprocess

import psutil
import pytest

from abreast.builds.system import Folders
from abreast.measuring.command import SideCommand
from abreast.measuring.libraries import own_binaries
from abreast.measuring.placement import Placement
from abreast.settings.placeholders import Command


def test_a_builds_own_executable_and_libraries_are_found_behind_a_wrapper(tmp_path):
    build = tmp_path / "my build"
    build.mkdir()
    (build / "lib.cpp").write_text("int work() { return 0; }")
    (build / "main.cpp").write_text("int work(); int main() { return work(); }")
    script = "c++ -shared -fPIC lib.cpp -o libwork.so && c++ main.cpp -L. -lwork -o bench"
    subprocess.run(script, shell=True, cwd=build, check=True)
    env = os.environ | {"LD_LIBRARY_PATH": str(build)}
    command = SideCommand(Command(["/usr/bin/env", "./bench"]), ["main.cpp"], build, env)
    assert own_binaries(command, Folders(build)) == [build / "bench", build / "libwork.so"]


def bytes_from_disk(action):
    before = psutil.Process().io_counters().read_bytes
    action()
    return psutil.Process().io_counters().read_bytes - before


def test_both_sides_are_loaded_anew_and_left_in_memory(tmp_path):
    size = 2**18
    old, new = tmp_path / "old", tmp_path / "new"
    for path in (old, new):
        path.write_bytes(os.urandom(size))
    placement = Placement({"baseline": [old], "candidate": [new]})
    with old.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    if not bytes_from_disk(old.read_bytes):
        pytest.skip("needs temporary files on a disk")
    assert bytes_from_disk(lambda: placement.renew(["candidate", "baseline"])) > 1.5 * size
    assert bytes_from_disk(lambda: (old.read_bytes(), new.read_bytes())) < size / 2
