import pytest
from support import json_benchmark, need_program

CMAKE = """\
cmake_minimum_required(VERSION 3.2)
project(x CXX)
file(APPEND "$ENV{BUILD_LOG}" "${CMAKE_BUILD_TYPE} ${SWITCH} $ENV{MY_FEATURE}\\n")
file(WRITE "${CMAKE_SOURCE_DIR}/generated.h" "#define WORK ${WORK}")
add_executable(bench bench.cpp)
add_executable(broken missing_symbol.cpp)
install(TARGETS bench DESTINATION bin)
"""
PROGRAM = r"""
#include <cstdio>
#include "generated.h"
int main(int, char** argv) {
  std::fprintf(std::fopen(argv[1], "w"), R"([{"name": "a", "unit": "s", "value": %d}])", WORK * N);
}
"""


def cmake_build(work, **options):
    settings = {"options": {"WORK": work, **options}, "targets": ["bench"], "install": True}
    return {"cmake": {**settings, "folder": "sub"}}


@pytest.fixture
def cmake_project(project):
    need_program("cmake")
    project.commit(
        {
            "sub/CMakeLists.txt": CMAKE,
            "sub/missing_symbol.cpp": "",
            "sub/bench.cpp": "#define N 1" + PROGRAM,
        }
    )
    project.commit({"sub/bench.cpp": "#define N 2" + PROGRAM})
    return project


def test_cmake_builds_that_write_into_their_source_stay_apart(cmake_project):
    project = cmake_project
    project.configure(
        builds={
            "one": cmake_build("1", SWITCH="ON"),
            "ten": cmake_build("10", CMAKE_BUILD_TYPE="Debug"),
        },
        benchmarks={
            "one": json_benchmark(build="one", command="${build}/bench ${output}"),
            "ten": json_benchmark(build="ten", command=["${install}/bin/bench", "${output}"]),
        },
    )
    project.compare()
    values = {
        name: (c["baseline"], c["candidate"]) for name, c in project.cases("benchmark").items()
    }
    assert values == {"one": (1, 2), "ten": (10, 20)}
    assert {line.strip() for line in project.builds} == {"Release ON", "Debug"}
    assert len(set(project.comparison["results"][0]["program_sha256"].values())) == 2
    assert not (project.path / "sub/generated.h").exists()


def test_a_new_compiler_or_a_variable_that_the_build_reads_rebuilds(cmake_project):
    project = cmake_project
    compiler = project.folder / "compiler.sh"
    project.configure(
        builds={"one": cmake_build("1")},
        benchmarks={"one": json_benchmark(build="one", command="${build}/bench ${output}")},
    )

    def builds_after(release, **env):
        compiler.write_text(f'#!/bin/sh\n# release {release}\nexec c++ "$@"\n')
        compiler.chmod(0o755)
        project.snakemake("build", "--config", "baseline=HEAD", env={"CXX": str(compiler), **env})
        return len(project.builds)

    assert builds_after(1) == 1
    assert builds_after(1, UNRELATED="x") == 1
    assert builds_after(2) == 2
    assert builds_after(2, MY_FEATURE="x") == 3
    assert builds_after(2, CXXFLAGS="-O1") == 4


def test_a_missing_compiler_stops_before_any_job(cmake_project):
    cmake_project.configure(
        platforms={"old": {"env": {"CXX": "g++-0"}}},
        builds={"one": cmake_build("1")},
        benchmarks={"one": json_benchmark(build="one")},
    )
    assert "the program 'g++-0' was not found" in cmake_project.compare(status=2).stderr


def test_a_shell_build_gets_its_folders(project):
    project.two_commits()
    project.configure(
        builds={"b": {"shell": 'test ${jobs} -ge 1\ncp ${source}/values "${build}/copied"'}},
        benchmarks={"suite": json_benchmark(build="b", env={"VALUES": "${build}/copied"})},
    )
    project.compare()
    assert project.verdicts() == {"a": "regressed", "b": "unchanged"}


ALIGNMENT = r"""
#include <cstdint>
#include <cstdio>
int one() { return 1; }
int two() { return 2; }
int six() { return 6; }
int main(int, char** argv) {
  auto all = (std::uintptr_t)one | (std::uintptr_t)two | (std::uintptr_t)six;
  auto* out = std::fopen(argv[1], "w");
  std::fprintf(out, R"([{"name": "a", "unit": "B", "value": %d}])", all % 64 ? FLAG : 64);
}
"""


def test_functions_are_aligned_unless_the_config_or_the_users_flags_say_otherwise(project):
    need_program("cmake")
    lists = 'project(x CXX)\nstring(APPEND CMAKE_CXX_FLAGS " -DFLAG=1")\nadd_executable(b b.cpp)'
    lists = f"cmake_minimum_required(VERSION 3.15)\n{lists}"
    project.commit({"CMakeLists.txt": lists, "b.cpp": ALIGNMENT})
    builds = {
        "default": {"cmake": {}},
        "off": {"cmake": {"align": False}},
        "own": {"cmake": {}, "env": {"CXXFLAGS": "-falign-functions=16"}},
    }
    benchmarks = {
        name: json_benchmark(build=name, command="${build}/b ${output}") for name in builds
    }
    project.configure(builds=builds, benchmarks=benchmarks)
    project.compare("HEAD", "HEAD")
    found = {name: case["baseline"] for name, case in project.cases("benchmark").items()}
    assert found == {"default": 64, "off": 1, "own": 1}
