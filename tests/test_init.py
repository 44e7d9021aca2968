"""`abreast init` on small projects of the shapes that real ones have, with real CMake and cargo."""

import json
import subprocess

import clusters
import jsonschema
import pytest
import yaml
from support import need_program

from abreast.config.loading import load

START = "cmake_minimum_required(VERSION 3.20)\nproject(sample C)\n"
MAIN = "int main(void) { return 0; }\n"
GOOGLE = f"// benchmark::State\n{MAIN}"
CATCH = f'// BENCHMARK("sum")\n{MAIN}'
REAL = """#include <benchmark/benchmark.h>
static void count(benchmark::State& state) { for (auto _ : state) state.SetIterationTime(%s); }
BENCHMARK(count)->UseManualTime()->Iterations(1);
BENCHMARK_MAIN();
"""


def init(project, *args, status=0):
    return project.run("abreast", "init", *args, status=status)


def config_of(project, name="config/config.yaml"):
    return load([project.path / name]).config


def untracked(project):
    return project.git("ls-files", "--others").split()


def crate(name, more=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{more}'


def test_a_cmake_project_gets_from_init_to_a_verdict(project):
    cmake = """cmake_minimum_required(VERSION 3.20)
project(sample CXX)
file(WRITE ${PROJECT_SOURCE_DIR}/generated.h "")
option(SAMPLE_BUILD_BENCHMARKS "" OFF)
add_executable(broken broken.cpp)
if(SAMPLE_BUILD_BENCHMARKS)
  find_package(benchmark REQUIRED)
  add_executable(speed speed.cpp)
  set_target_properties(speed PROPERTIES OUTPUT_NAME "the speed" RUNTIME_OUTPUT_DIRECTORY bin)
  target_link_libraries(speed benchmark::benchmark)
endif()
"""
    first = project.commit({"CMakeLists.txt": cmake, "broken.cpp": "?", "speed.cpp": REAL % 1})
    project.commit({"speed.cpp": REAL % 2})
    assert "Found speed (google-benchmark)." in init(project).stdout
    assert untracked(project) == [
        "Snakefile",
        "config/config.schema.json",
        "config/config.yaml",
        "profiles/slurm/config.yaml",
        "slurm",
    ]
    text = (project.path / "config/config.yaml").read_text()
    assert text.startswith("# yaml-language-server: $schema=config.schema.json\n")
    schema = json.loads((project.path / "config/config.schema.json").read_text())
    jsonschema.validate(yaml.safe_load(text), schema)
    assert "executor: slurm" in (project.path / "slurm/config.yaml").read_text()

    # Another store learns from a second run which files are no edits.
    project.env["ABREAST_STORE"] = str(project.folder / "another store")
    assert "Wrote" not in init(project).stdout
    # Through the new Snakefile, and with the default baseline, which any edit would move.
    project.snakemake("--cores=2", "compare")
    assert project.comparison["baseline"]["commit"] == first
    assert [*project.verdicts().values()] == ["regressed"]


def test_a_project_that_has_its_config_is_made_ready_for_slurm(project):
    project.two_commits()
    project.configure(store=str(project.folder / "another store"))
    assert "snakemake --profile slurm compare" in init(project).stdout
    with clusters.started() as cluster:
        project.snakemake("--profile", "slurm", "compare", env=cluster.env)
        assert cluster.jobs(project) == [("cpu", "run")]
    assert project.verdicts() == {"a": "regressed", "b": "unchanged"}


def test_options_that_fail_are_switched_off_and_benchmarks_behind_tests_are_found(project):
    cmake = f"""{START}
option(WITH_SERVER "" ON)
option(WITH_COLOUR "" ON)
option(SKIP_TESTS "" ON)
if(WITH_COLOUR)
  add_library(colour INTERFACE)
endif()
if(${{WITH_SERVER}})
  add_subdirectory(server)
endif()
if(NOT SKIP_TESTS)
  add_executable(timings timings.c)
  add_executable(unit unit.c catch.hpp)
endif()
add_subdirectory(third_party/other)
"""
    files = {
        "CMakeLists.txt": cmake,
        "server/CMakeLists.txt": "find_package(NoSuchServer REQUIRED)",
        "timings.c": f"{CATCH}// argv[1]",
        "unit.c": MAIN,
        "catch.hpp": CATCH,
        "third_party/other/CMakeLists.txt": 'option(BENCH "" OFF)\nadd_executable(theirs b.c)',
        "third_party/other/b.c": GOOGLE,
    }
    project.commit(files)
    init(project)
    config = config_of(project)
    assert config.builds["project"].cmake.options == {"WITH_SERVER": "OFF", "SKIP_TESTS": "OFF"}
    assert {name: one.harness for name, one in config.benchmarks.items()} == {"timings": "catch2"}
    assert "args: []  # it reads arguments" in (project.path / "config/config.yaml").read_text()


def test_many_executables_of_a_nested_project_become_one_benchmark(project):
    cmake = f"""{START}
add_executable(tool ../main.c)
foreach(name a b c d e)
  add_executable(time_${{name}} time.c)
endforeach()
"""
    files = {"CMakeLists.txt": START, "bench/CMakeLists.txt": cmake, "bench/time.c": GOOGLE}
    project.commit({**files, "main.c": MAIN})
    init(project, "-D", "WORDS=two: words")
    config = config_of(project)
    [(build, benchmark)] = zip(config.builds.values(), config.benchmarks.values(), strict=True)
    assert (build.cmake.folder, build.cmake.options) == ("bench", {"WORDS": "two: words"})
    assert (benchmark.command, len(benchmark.targets)) == ("${build}/time_*", 5)


@pytest.mark.parametrize(
    ("cmake", "said"),
    [
        (
            'option(BUILD_BENCHMARKS "" OFF)\nif(BUILD_BENCHMARKS)\n'
            "find_package(NoSuchHarness REQUIRED)\nendif()",
            ["-DBUILD_BENCHMARKS=ON", "CMakeLists.txt:5", "NoSuchHarness"],
        ),
        ("find_package(NoSuchHarness QUIET)", ["builds a.cc", "in vain for NoSuchHarness"]),
        ("cmake_minimum_required(VERSION 99.0)", ["99.0 or higher", "pip install"]),
        (
            "include(FetchContent)\nFetchContent_Declare(gone GIT_REPOSITORY /no/such/repository)\n"
            "FetchContent_MakeAvailable(gone)",
            ["cannot download", "/no/such/repository"],
        ),
    ],
)
def test_a_missing_dependency_is_named_and_nothing_is_written(project, cmake, said):
    project.commit({"CMakeLists.txt": START.replace(" C)", " NONE)") + cmake, "a.cc": GOOGLE})
    error = init(project, status=2).stderr
    assert [words for words in said if words not in error] == []
    assert untracked(project) == []


def test_a_project_without_benchmarks_is_told_so_whatever_else_fails(project):
    cmake = 'option(TESTS "" ON)\nif(TESTS)\nfind_package(NoSuchTests REQUIRED)\nendif()'
    project.commit({"CMakeLists.txt": START.replace(" C)", " NONE)") + cmake})
    error = init(project, status=2).stderr
    assert ("No source file uses a harness" in error, "NoSuchTests" in error) == (True, False)


def test_an_unknown_harness_leaves_a_config_that_lacks_only_its_pattern(project):
    project.commit({"CMakeLists.txt": f"{START}add_executable(bench_sum a.c)", "a.c": MAIN})
    assert (
        "bench_sum. In config/config.yaml, give each a 'pattern'" in init(project, status=2).stderr
    )
    assert "pattern: this key is required" in project.compare(status=2).stderr
    path = project.path / "config/config.yaml"
    path.write_text(path.read_text().replace("# pattern:", "pattern:"))
    assert config_of(project).benchmarks["bench_sum"].command == "${build}/bench_sum"


def test_a_submodule_that_cannot_be_fetched_is_done_without(project):
    modules = '[submodule "gone"]\npath = gone\nurl = /no/such/repository\n'
    files = {"CMakeLists.txt": f"{START}add_executable(speed a.c)", "a.c": GOOGLE}
    head = project.commit({**files, ".gitmodules": modules})
    project.git("update-index", "--add", "--cacheinfo", f"160000,{head},gone")
    project.git("commit", "-m", "submodule")
    (project.path / "gone").mkdir()
    init(project)
    assert config_of(project).submodules is False


def test_a_workspace_gets_its_benches_with_their_harnesses_and_features(project):
    need_program("cargo")
    gated = '[dev-dependencies]\ncriterion = "0.3"\n[features]\nbig = ["nightly"]\nnightly = []\n'
    gated += '[[bench]]\nname = "speed"\nrequired-features = ["big"]\n'
    files = {
        "Cargo.toml": crate("top", f'{gated}[workspace]\nmembers = ["inner"]\n'),
        "src/lib.rs": "",
        "benches/speed.rs": "mod cases;",
        "benches/cases/mod.rs": "use criterion::Criterion;",
        "benches/counts.rs": "use iai::black_box;",
        "inner/Cargo.toml": crate("inner"),
        "inner/src/lib.rs": "",
        "inner/benches/speed.rs": "#![feature(test)]\n#[bench]",
    }
    project.commit(files)
    said = init(project).stdout
    assert "counts uses no harness that Abreast knows" in said
    assert "Criterion before 0.5 takes 2 s" in said
    config = config_of(project)
    assert {name: (b.build, b.harness, b.bench) for name, b in config.benchmarks.items()} == {
        "top/speed": ("crate", "criterion", "speed"),
        "inner/speed": ("inner", "libtest", "speed"),
    }
    top, inner = config.builds["crate"], config.builds["inner"]
    assert (top.cargo.features, top.cargo.benches, top.env) == (["big"], ["speed"], inner.env)
    assert (inner.cargo.package, inner.env) == ("inner", {"RUSTC_BOOTSTRAP": "1"})
    assert not {"Cargo.lock", "target"} & {path.name for path in project.path.iterdir()}


def test_a_crate_with_rusts_own_benches_gets_from_init_to_a_verdict(project):
    need_program("cargo")
    bench = """#![feature(test)]
extern crate test;
#[test] fn no_bench() {}
#[bench] fn nap(b: &mut test::Bencher) {
    b.iter(|| std::thread::sleep(std::time::Duration::from_micros(%d)));
}
#[bench] fn nap_left_out(_: &mut test::Bencher) { panic!(); }
"""
    project.commit({"Cargo.toml": crate("naps"), "src/lib.rs": "", "benches/naps.rs": bench % 1})
    project.commit({"benches/naps.rs": bench % 2})
    init(project)
    project.compare("HEAD~1", "--filter=nap$", "--budget=1ms")
    [(name, case)] = project.cases().items()
    assert (name, case["pairs"]) == ("nap", 1)
    assert project.table["value"].between(1e-6, 0.1).all()


def test_nothing_is_overwritten_or_hidden(project):
    need_program("cargo")
    own = {"config/config.yaml": "theirs: 1\n", "workflow/Snakefile": "rule theirs:\n"}
    project.commit({"Cargo.toml": crate("a"), "benches/b.rs": "#[bench]", **own})
    assert "left alone: config/config.yaml, workflow/Snakefile" in init(project).stdout
    assert untracked(project) == []
    said = init(project, "--configfile=abreast.yaml").stdout
    assert "abreast compare --profile slurm --configfile abreast.yaml" in said
    assert untracked(project) == ["abreast.schema.json", "abreast.yaml"]
    assert [*config_of(project, "abreast.yaml").benchmarks] == ["b"]
    assert subprocess.run(["git", "diff", "--quiet"], cwd=project.path).returncode == 0


def test_a_folder_without_commits_is_refused(project):
    project.write({"CMakeLists.txt": START})
    assert "commit the project first" in init(project, status=2).stderr


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ([], "For Meson, write a config whose build is a 'shell' command"),
        (["-D", "NAME"], "Write NAME=VALUE"),
        ([".."], "outside this folder"),
        (["nowhere"], "nowhere has no CMakeLists.txt or Cargo.toml"),
    ],
)
def test_bad_input_is_explained(project, args, said):
    project.commit({"meson.build": ""})
    assert said in init(project, *args, status=2).stderr
    assert untracked(project) == []
