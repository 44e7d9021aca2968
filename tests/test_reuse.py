"""Nothing is built twice, and nothing stale is ever used."""

import json
import os
import subprocess

import pytest
from support import Project, Repo, json_benchmark, lines, need_program, wait_until

from abreast.machines import environment, tools

LISTS = """cmake_minimum_required(VERSION 3.21)
project(x CXX)
add_library(work SHARED work.cpp)
target_include_directories(work PRIVATE first second)
add_executable(bench bench.cpp)
target_link_libraries(bench work)
add_executable(alone bench.cpp alone.cpp)
install(TARGETS bench work)
"""
BENCH = r"""#include <cstdio>
int cost();
int main(int, char** argv) {
  std::fprintf(std::fopen(argv[1], "w"), R"([{"name": "a", "unit": "s", "value": %d}])", cost());
}
"""
FILES = {
    "CMakeLists.txt": LISTS,
    "bench.cpp": BENCH,
    "alone.cpp": "int cost() { return 5; }",
    "work.cpp": "#include <cost.h>\nint cost() { return COST; }",
    "second/cost.h": "#define COST 1",
}


def run(program, **settings):
    return json_benchmark(build="b", command=f"{program} ${{output}}", **settings)


def values(project):
    return {name: (c["baseline"], c["candidate"]) for name, c in project.cases("benchmark").items()}


@pytest.fixture
def library(project):
    need_program("cmake"), need_program("ccache")
    project.commit(FILES)
    return project


@pytest.fixture
def logging_compiler(project):
    """Named like the real one, so that ccache takes it for that."""
    path = project.folder / "c++"
    note = 'echo "$@" | grep -oE "(bench|alone|work)\\.cpp$" >>"$BUILD_LOG"'
    path.write_text(f'#!/bin/sh\n{note}\nexec /usr/bin/c++ "$@"\n')
    path.chmod(0o755)
    project.env["PATH"] = f"{project.folder}:{os.environ['PATH']}"


def test_each_side_loads_its_own_library_though_the_executables_are_identical(library):
    library.commit({"second/cost.h": "#define COST 2"})
    foreign = ["c++", "-shared", "-xc++", "-", "-o", library.folder / "libwork.so"]
    subprocess.run(foreign, input=b"int cost() { return 7; }", check=True)
    library.write({"wrap.sh": '#!/bin/sh\nexec "$BUILT/bench" "$1"\n'})
    wrapper = library.folder / "wrap.sh"
    (library.path / "wrap.sh").rename(wrapper)
    library.configure(
        builds={"b": {"cmake": {"install": True}}, "plain": {"cmake": None}},
        benchmarks={
            "built": run("${build}/bench", self_contained=True) | {"build": "plain"},
            "wrapped": run(f"'{wrapper}'", env={"BUILT": "${build}"}) | {"build": "plain"},
            "installed": run("${install}/bin/bench"),
        },
    )
    library.compare(env={"LD_LIBRARY_PATH": str(library.folder)})
    assert values(library) == dict.fromkeys(["built", "wrapped", "installed"], (1, 2))
    result = next(r for r in library.comparison["results"] if r["benchmark"] == "built")
    assert len({*result["program_sha256"].values()}) == 1
    assert not result["identical"]


@pytest.mark.usefixtures("logging_compiler")
def test_only_what_changed_is_compiled_and_identical_programs_are_reported(library):
    library.commit({"second/cost.h": "#define COST 2"})
    library.configure(
        builds={"b": {"cmake": {"options": {"CMAKE_BUILD_TYPE": "RelWithDebInfo"}}}},
        benchmarks={
            "told": run("${build}/alone"),
            "spared": run("${build}/alone", self_contained=True),
        },
    )
    shown = library.compare().stdout
    assert (library.builds.count("alone.cpp"), library.builds.count("work.cpp")) == (1, 2)
    assert library.verdicts("benchmark", "case") == {"told/a": "unchanged", "spared/*": "unchanged"}
    assert "The executable and libraries are byte-identical on both sides" in shown
    assert "not measured" in library.cases("benchmark")["spared"]["note"]
    assert {r["benchmark"]: bool(r["launches"]) for r in library.comparison["results"]} == {
        "told": True,
        "spared": False,
    }


@pytest.mark.usefixtures("logging_compiler")
def test_a_shell_build_is_cached_too(library):
    library.commit({"work.cpp": "int cost() { return 3; }"})
    build = "c++ -c bench.cpp && c++ -Isecond -c work.cpp && c++ bench.o work.o -o ${build}/bench"
    library.configure(builds={"b": {"shell": build}}, benchmarks={"a": run("${build}/bench")})
    library.compare()
    assert values(library) == {"a": (1, 3)}
    # A miss preprocesses, and then compiles.
    assert (library.builds.count("bench.cpp"), library.builds.count("work.cpp")) == (2, 4)


@pytest.mark.parametrize(
    ("work", "build"),
    [
        (
            FILES["work.cpp"],
            {
                "shell": "c++ -MMD -isystem second -c work.cpp\n"
                "c++ bench.cpp work.o -o ${build}/bench"
            },
        ),
        (
            'asm(".data\\ntext: .incbin \\"../source/second/cost.h\\"\\n.text");'
            "extern char text[];"
            "int cost() { return text[13] - 48; }",
            {"cmake": {"options": {"CMAKE_CXX_FLAGS": "-Wl,-Bsymbolic"}}},
        ),
    ],
    ids=["system header", "embedded file"],
)
def test_an_input_that_the_compiler_does_not_list_is_not_hidden_by_the_cache(library, work, build):
    library.commit({"work.cpp": work})
    library.commit({"second/cost.h": "#define COST 2"})
    library.configure(builds={"b": build}, benchmarks={"a": run("${build}/bench")})
    library.compare()
    assert values(library) == {"a": (1, 2)}


def test_a_library_loaded_by_its_path_counts_and_a_variant_may_choose_another(library):
    library.commit({"second/cost.h": "#define COST 2"})
    build = """c++ -shared -Isecond work.cpp -o libwork.so; c++ bench.cpp ./libwork.so -o by-path
        c++ bench.cpp -L. -lwork -o by-name"""
    vendor = ["c++", "-shared", "-xc++", "-", "-o", library.folder / "libwork.so"]
    subprocess.run(vendor, input=b"int cost() { return 7; }", check=True)
    library.configure(
        builds={"b": {"shell": build}},
        benchmarks={
            "path": run("./by-path", self_contained=True),
            "vendor": run("./by-name", env={"LD_LIBRARY_PATH": str(library.folder)}),
        },
    )
    library.compare()
    assert values(library) == {"path": (1, 2), "vendor": (7, 7)}


def test_a_new_header_that_is_found_first_is_not_hidden_by_the_cache(library):
    library.commit({"first/cost.h": "#define COST 4"})
    library.configure(builds={"b": {"cmake": None}}, benchmarks={"a": run("${build}/bench")})
    library.compare()
    assert values(library) == {"a": (1, 4)}


@pytest.mark.parametrize("api", ["cuda", "rocm"])
def test_a_header_that_only_device_code_includes_is_not_hidden_by_the_cache(tmp_path, cuda, api):
    need_program("hipcc"), need_program("ccache")
    project = Project(tmp_path, store="store")
    language, file = ("CUDA", "k.cu") if api == "cuda" else ("CXX", "k.cpp")
    source = """#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#endif
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#include "device.h"
#else
#define VALUE 0
#endif
__global__ void kernel(int* out) { *out = VALUE; }
"""
    lists = (
        f"cmake_minimum_required(VERSION 3.21)\nproject(x {language})\nadd_library(k OBJECT {file})"
    )
    project.commit({"CMakeLists.txt": lists, file: source, "device.h": "#define VALUE 1"})
    project.commit({"device.h": "#error the candidate's header was read"})
    hip = {"CXX": "hipcc", "HIP_PLATFORM": "amd", "CXXFLAGS": "--offload-arch=gfx90a"}
    platform = {"gpu": {"api": api, "arch": "80"}, "env": hip if api == "rocm" else {}}
    project.configure(
        platforms={"gpu": platform}, builds={"b": {"cmake": None}}, benchmarks={"a": run("true")}
    )
    project.snakemake("build", env=cuda)
    [failure] = project.store.glob("builds/*/*/failed.stamp")
    assert "the candidate's header was read" in failure.with_name("log.txt").read_text()


def test_cargo_keeps_its_dependencies_but_none_of_the_baselines_own_code(project):
    need_program("cargo")
    manifest = '[package]\nname = "%s"\nversion = "0.1.0"\nedition = "2021"\n'
    root = '[dependencies]\nitoa = "1"\ninner = {path = "inner"}\n'
    root += '[[bench]]\nname = "b"\nharness = false\n[workspace]'
    project.commit(
        {
            "Cargo.toml": manifest % "outer" + root,
            "benches/b.rs": 'fn main() { println!("{}", itoa::Buffer::new().format(inner::COST)) }',
            "inner/Cargo.toml": manifest % "inner",
            "inner/src/lib.rs": "pub const COST: u32 = 1;",
        }
    )
    project.commit({"inner/src/lib.rs": "pub const COST: u32 = 2;"})
    benchmark = {"harness": "regex", "pattern": r"(\d+)", "unit": "s"}
    project.configure(builds={"crate": {"cargo": None}}, benchmarks={"b": benchmark})
    project.compare()
    assert values(project) == {"b": (1, 2)}
    logs = "".join(log.read_text() for log in project.store.glob("builds/*/*/log.txt"))
    assert (logs.count("Compiling itoa"), logs.count("Compiling inner")) == (1, 2)
    assert logs.count("Locking") == 1  # It has no Cargo.lock, yet versions are chosen once.


def test_whatever_determines_a_build_is_in_its_key(project, tmp_path):
    project.two_commits()
    dependency = Repo(tmp_path / "dependency")
    first, second = (dependency.commit({"file": text}) for text in "12")
    compiler = project.folder / "own-cc"
    chosen = {"CMAKE_CXX_COMPILER": "own-cc", "A": "$env{BY_PRESET}"}
    preset = json.dumps({"configurePresets": [{"cacheVariables": chosen}]})
    project.commit({"CMakePresets.json": preset})
    project.env["PATH"] = f"{project.folder}:{os.environ['PATH']}"

    def builds_after(revision=first, arch="80", release="1", after="true", **env):
        compiler.write_text(f"#!/bin/sh\necho {release}\n")
        compiler.chmod(0o755)
        project.configure(
            platforms={"gpu": {"gpu": {"arch": arch}}},
            builds={
                "dep": {
                    "source": f"file://user:hunter2hunter2@localhost{dependency.path}",
                    "revision": revision,
                    "shell": 'echo dep >>"$BUILD_LOG"; cp "$ABREAST_PLAN" "$BUILD_LOG.plan"',
                },
                "b": {
                    "needs": "dep",
                    "shell": 'echo "b$(cat ${dep.source}/file)" >>"$BUILD_LOG"',
                    "after": after,
                },
            },
            benchmarks={"suite": json_benchmark(build="b")},
        )
        project.build_log.unlink(missing_ok=True)
        project.snakemake("build", "--config", "baseline=HEAD", env=env)
        return project.builds

    assert builds_after() == ["dep", "b1"]
    assert builds_after() == []
    assert builds_after(revision=second) == ["dep", "b2"]
    assert builds_after(arch="sm_90") == ["dep", "b1"]
    assert builds_after(arch="9.0") == []
    assert builds_after(after=":") == ["b1"]
    assert builds_after(release="2") == ["b1"]
    assert builds_after(BY_PRESET="x") == ["b1"]
    project.commit({"values": "a 1"})
    assert builds_after() == ["b1"]
    assert "hunter2" not in (project.folder / "build log.plan").read_text()


def test_a_dependency_that_fails_is_named_and_tried_again(project):
    project.two_commits()
    project.configure(
        builds={
            "dep": {"shell": 'test -e "$BUILD_LOG" || { echo broken; false; }'},
            "b": {"needs": "dep", "shell": "true"},
        },
        benchmarks={"suite": json_benchmark(build="b")},
    )
    shown = project.compare(status=3).stdout
    assert "it needs dep, whose build failed" in shown
    assert "| broken" in shown
    project.build_log.touch()
    project.compare()
    project.configure(builds={"b": {"needs": "b", "shell": "true"}})
    assert "need each other" in project.compare(status=2).stderr


def test_sides_that_nodes_built_for_their_own_unlike_cpus_are_not_compared(project):
    project.two_commits()
    builds = {"b": {"shell": "true", "env": {"CXXFLAGS": "-march=native"}}}
    project.configure(builds=builds, benchmarks={"suite": json_benchmark(build="b")})
    project.snakemake("build")
    one, other = project.store.glob("builds/*/*/toolchain.json")
    one.write_text(one.read_text().replace('"built on": "', '"built on": "an older '))
    assert "built with -march=native on" in project.compare(status=3).stdout
    other.write_text(one.read_text())
    assert "but measured on" in project.compare().stdout


def test_setup_and_a_container_apply_to_configuring_building_and_running(project, tmp_path):
    # Whether containers can start is the kernel's choice, so CI too may skip this.
    apptainer = tools.find("apptainer", environment.inherited()) or pytest.skip("needs Apptainer")
    image = tmp_path / "image"
    for name in ("usr", "etc", "tmp", "proc", "dev", "sys", "root", "var/tmp", "inside"):
        (image / name).mkdir(parents=True)
    for name in ("bin", "lib", "lib64", "sbin"):
        (image / name).symlink_to(f"usr/{name}")
    prefix = [apptainer, "--silent", "exec", "--userns", "--bind", "/usr,/etc/alternatives"]
    if subprocess.run([*prefix, image, "true"], capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    check = 'test -d /inside && note "$STEP $MODULE"'
    lists = f"""cmake_minimum_required(VERSION 3.21)\nproject(x NONE)
        execute_process(COMMAND sh -c [[STEP=configure; {check}]])
        add_custom_target(t ALL sh ${{CMAKE_SOURCE_DIR}}/check.sh build)"""
    project.two_commits()
    project.commit({"CMakeLists.txt": lists, "check.sh": f"STEP=$1; {check}"})
    project.write({"note.sh": '#!/bin/sh\necho "$1" >>"$BUILD_LOG"\n'})
    (tmp_path / "module").mkdir()
    (project.path / "note.sh").rename(tmp_path / "module/note")
    platform = {
        "setup": f"export MODULE='is $$loaded' PATH={tmp_path}/module:$PATH",
        "container": [*prefix, "--bind", str(tmp_path), "../image"],
    }
    benchmark = json_benchmark(build="b", command="sh check.sh run && ./bench.sh ${output}")
    project.configure(
        platforms={"boxed": platform}, builds={"b": {"cmake": None}}, benchmarks={"a": benchmark}
    )
    project.compare("HEAD")
    assert {*project.builds} == {f"{step} is $loaded" for step in ("configure", "build", "run")}


def clean(project, *args):
    return project.run("abreast", "clean", *args).stdout


def test_clean_frees_builds_by_age_or_size_but_never_measurements(project):
    project.two_commits()
    builds = {"b": {"shell": "head -c 3000000 /dev/urandom >${build}/big"}}
    project.configure(builds=builds, benchmarks={"suite": json_benchmark(build="b")})
    project.compare()
    old, new = (big.parents[1] for big in project.store.glob("builds/*/*/build/big"))
    for path in (old, *old.glob("*.stamp")):
        os.utime(path, (0, 0))
    assert "Would free 3." in clean(project, "--dry-run")
    assert "(1 build, 0 cached files)" in clean(project, "--max-size", "4MB").splitlines()[0]
    assert (old.exists(), new.exists()) == (False, True)
    clean(project)
    assert new.exists()
    clean(project, "--older-than", "0s")
    assert not new.exists()
    launches = len(project.launches)
    project.compare()
    assert (project.verdicts()["a"], len(project.launches)) == ("regressed", launches)
    assert "like 500M" in project.run("abreast", "clean", "--max-size=5", status=2).stderr


def test_clean_leaves_what_a_running_comparison_uses(project):
    project.two_commits()
    gate = project.folder / "gate"
    waits = f"echo >>\"$BUILD_LOG\"; until test -e '{gate}'; do sleep 0.05; done"
    waits += "; ./bench.sh ${output}"
    project.configure(
        builds={"b": {"shell": "true"}},
        benchmarks={"suite": json_benchmark(build="b", command=waits)},
    )
    with project.start("abreast", "compare") as running:
        try:
            wait_until(lambda: lines(project.build_log))
            assert "2 builds could not go" in clean(project, "--max-size=0")
        finally:
            gate.touch()
        running.communicate(timeout=60)
    assert project.verdicts()["a"] == "regressed"
    assert "(2 builds" in clean(project, "--max-size=0").splitlines()[0]
