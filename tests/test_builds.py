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
