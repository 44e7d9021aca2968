"""The examples for GPU projects, with the real nvcc, hipcc, clang and cross-compiler."""

import re
import shutil
import subprocess

import pytest
from support import ROOT, Project, need_program


@pytest.fixture
def project(tmp_path):
    # Debian's hipcc cannot take a path with a space.
    project = Project(tmp_path, store="store")
    shutil.copytree(
        ROOT / "examples", project.path / "examples", ignore=shutil.ignore_patterns("target")
    )
    return project


def build(project, example, *settings):
    project.snakemake("build", "--config", f"configfile=examples/{example}.yaml", *settings)
    for failure in project.store.glob("builds/*/*/failed.stamp"):
        pytest.fail(failure.read_text())


def built(project, pattern):
    return sorted(project.store.glob(f"builds/*/*/{pattern}"))


def cuda_architectures(project, file):
    listing = subprocess.check_output(["cuobjdump", "--list-elf", file], env=project.env, text=True)
    return set(re.findall(r"sm_(\d+)", listing))


def test_the_cuda_example_builds_for_the_gpu_that_is_found(project, cuda, nvml):
    project.env |= cuda | nvml | {"FAKE_GPUS": "L4:89"}
    # Without a real driver, its kernels cannot run.
    assert "CUDA driver" in project.compare("--configfile=examples/cuda.yaml", status=3).stdout
    programs = built(project, "build/bin/bench.reduce")
    assert [cuda_architectures(project, program) for program in programs] == [{"89"}] * 2
    toolchain = project.comparison["results"][0]["toolchains"]["candidate"]
    assert toolchain["CUDA compiler"].startswith("NVIDIA 13.0")


def test_a_preset_builds_only_the_selected_targets_and_adds_others_in_place(project, cuda):
    project.env |= cuda
    build(project, "presets", "benchmark=reduce")
    first = {program: program.stat().st_mtime_ns for program in built(project, "build/bin/*")}
    assert [program.name for program in first] == ["bench.reduce"] * 2
    assert all(cuda_architectures(project, program) == {"89", "90"} for program in first)
    assert "RelWithDebInfo" in built(project, "build/CMakeCache.txt")[0].read_text()
    build(project, "presets")
    assert (
        sorted(p.name for p in built(project, "build/bin/*"))
        == ["bench.reduce"] * 2 + ["bench.scale"] * 2
    )
    assert {program: program.stat().st_mtime_ns for program in first} == first


def test_a_dependency_is_built_once_a_platform(project):
    need_program("clang++-15")
    project.compare("--configfile=examples/dependency.yaml", "--platform=host")
    names = ["host-g++-serial", "host-g++-openmp", "host-clang++-15-serial"]
    assert project.verdicts("platform", "case") == {
        f"{name}/roots/took": "regressed" for name in names
    }
    assert len(built(project, "install/lib*/libcore.a")) == 3
    assert len(built(project, "build/roots_benchmark")) == 6


def test_its_cuda_rocm_and_arm_platforms_make_code_for_their_machines(project, cuda):
    need_program("hipcc"), need_program("aarch64-linux-gnu-g++")
    project.env |= cuda
    found = {}
    for name in ("cuda", "rocm", "arm"):
        build(project, "dependency", f"platform={name}")
        found[name] = {*built(project, "build/roots_benchmark")}.difference(*found.values())
        assert len(found[name]) == 2
    assert all(cuda_architectures(project, program) == {"90"} for program in found["cuda"])
    for program in found["rocm"]:
        assert {*re.findall(rb"amdgcn-amd-amdhsa--(gfx[0-9a-f]+)", program.read_bytes())} == {
            b"gfx90a"
        }
    assert {program.read_bytes()[18] for program in found["arm"]} == {183}  # EM_AARCH64


def test_a_pinned_suite_is_built_with_each_sides_own_compiler(project):
    need_program("clang++-15")
    project.compare("--configfile=examples/toolchain.yaml", "--platform=opencl")
    assert project.verdicts() == {"submit": "regressed"}
    assert not built(project, "build/long_latency")
    build(project, "toolchain", "platform=cuda-15-11.0")
    drivers = {
        driver.read_text().splitlines()[1] for driver in built(project, "install/bin/minicc")
    }
    assert drivers == {"# Back ends: OPENCL. CUDA: .", "# Back ends: CUDA. CUDA: /opt/cuda-11.0."}
    excluded = project.compare(
        "--configfile=examples/toolchain.yaml", "--platform=cuda-14-12.4", status=2
    )
    assert "no platform 'cuda-14-12.4'" in excluded.stderr


def test_a_prover_gets_ec_gpus_variables_and_is_rebuilt_for_another_gpu(project, cuda, nvml):
    need_program("cargo")
    project.env |= cuda | nvml
    routine = ("abreast", "gpu-bench-comparative", "--configfile=examples/prover.yaml")
    project.run(*routine)
    assert project.verdicts() == {"cuda": "regressed"}
    assert project.comparison["results"][0]["variables"]["baseline"]["CUDA_ARCH"] == "80"
    project.run(*routine, env={"FAKE_GPUS": "H100:90"})
    kernels = built(project, "build/release/build/*/out/kernel.fatbin")
    assert sorted(min(cuda_architectures(project, one)) for one in kernels) == [
        "80",
        "80",
        "90",
        "90",
    ]
