"""Finding, recording and watching GPUs: the real pynvml, over a stand-in for the driver."""

import pytest
from support import BENCH, json_benchmark

from abreast.machines import gpus

NOTES_ARCH = {"b": {"shell": 'echo ${arch} >>"$BUILD_LOG"'}}
# The candidate's seventh launch meets trouble, and is then far slower. In any order of launching,
# that is late enough for trouble to be unusual.
DISTURBED = """#!/bin/sh
if [ "$(cat side)" = new ] && grep -c new "$LAUNCH_LOG" | grep -qx 6; then
    echo "$TROUBLE" >"$FAKE_STATE"; export VALUES=slow
else
    echo 0 >"$FAKE_STATE"
fi
exec ./plain.sh "$@"
"""


def build_for(project, api, env, status=0):
    project.two_commits()
    project.configure(
        platforms={"gpu": {"gpu": {"api": api}}},
        builds=NOTES_ARCH,
        benchmarks={"suite": json_benchmark(build="b")},
    )
    return project.snakemake("build", env=env, status=status)


@pytest.mark.parametrize(
    ("gpus", "env", "expected"),
    [
        ("A100:80,A100:80", {}, "80"),
        ("H100:90,T4:75,B200:100", {}, "75;90;100"),
        ("H100:90,T4:75", {"CUDA_VISIBLE_DEVICES": "GPU-1a"}, "75"),
        ("H100:90,T4:75", {"CUDA_VISIBLE_DEVICES": "1", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, "75"),
        ("T4:75,H100:90", {"CUDA_VISIBLE_DEVICES": "0"}, "75;90"),
    ],
)
def test_auto_builds_for_every_gpu_that_may_be_used(project, nvml, gpus, env, expected):
    build_for(project, "cuda", nvml | env | {"FAKE_GPUS": gpus})
    assert project.builds == [expected] * 2


@pytest.mark.parametrize("env", [{"FAKE_GPUS": ""}, {"CUDA_VISIBLE_DEVICES": ""}])
def test_no_gpu_is_an_error_that_names_the_way_out(project, nvml, env):
    assert "write arch: [90]" in build_for(project, "cuda", nvml | env, status=2).stderr


def test_amd_gpus_are_found_and_recorded_through_their_tools(project):
    project.write({"rocm/tool.sh": "#!/bin/sh\nprintf 'gfx000\\ngfx90a\\ngfx942\\n'\n"})
    project.write({"rocm/smi.sh": """#!/bin/sh\necho '{"card0": {"Card series": "MI250"}}'\n"""})
    (project.path / "rocm/tool.sh").rename(project.folder / "rocm_agent_enumerator")
    (project.path / "rocm/smi.sh").rename(project.folder / "rocm-smi")
    project.env |= {"PATH": f"{project.folder}:/usr/bin:/bin", "ROCR_VISIBLE_DEVICES": "1"}
    build_for(project, "rocm", {})
    assert project.builds == ["gfx942"] * 2
    project.compare()
    [gpu] = project.comparison["results"][0]["machine"]["details"]["gpus"]
    assert gpu == {"architecture": "gfx942", "rocm-smi": {"card0": {"Card series": "MI250"}}}


def test_a_result_records_its_machine_and_only_allowed_variables(project, nvml):
    project.two_commits()
    benchmark = json_benchmark(env={"OMP_NUM_THREADS": 3})
    project.configure(platforms={"gpu": {"gpu": {}}}, benchmarks={"suite": benchmark})
    project.compare(env=nvml | {"DATABASE": "hunter2hunter2", "OMP_LICENCE": "hunter2hunter2"})
    [result] = project.comparison["results"]
    details = result["machine"]["details"]
    assert details["gpus"] == [
        {
            "model": "A100",
            "uuid": "GPU-0abc",
            "architecture": "80",
            "driver": "580.65",
            "driver_cuda": "13.0",
            "power_limit_watts": 400,
            "ecc": True,
            "mig": None,
            "sm_clock_mhz": 1200,
            "memory_clock_mhz": 1200,
            "max_sm_clock_mhz": 1410,
            "max_memory_clock_mhz": 1410,
        }
    ]
    assert details["memory_bytes"] > 0
    assert details.keys() >= {"kernel", "governor", "load"}
    assert result["variables"]["candidate"]["OMP_NUM_THREADS"] == "3"
    assert "model A100" in (project.latest / "report.md").read_text()
    stored = [path for top in (project.store, project.latest.resolve()) for path in top.rglob("*")]
    assert not any(b"hunter2" in path.read_bytes() for path in stored if path.is_file())


@pytest.mark.parametrize(("trouble", "cause"), [("64", "heat"), ("0 4242 80", "another process")])
def test_a_disturbed_pair_is_set_aside_whole_repeated_and_counted(project, nvml, trouble, cause):
    files = {"bench.sh": DISTURBED, "plain.sh": BENCH, "values": "a 10", "slow": "a 99"}
    project.commit({**files, "side": "old"})
    project.commit({"side": "new"})
    project.configure(platforms={"gpu": {"gpu": {}}})
    done = project.compare(
        env=nvml | {"TROUBLE": trouble, "FAKE_STATE": str(project.folder / "state")}
    )
    assert project.verdicts() == {"a": "unchanged"}
    assert {*project.table.value} == {0.01}
    assert project.comparison["results"][0]["set_aside"] == {cause: 1}
    assert project.comparison["launches"] == len(project.table) + 2
    assert f"1 pair, for {cause} on the GPU" in done.stdout


def test_throttling_that_one_side_brings_about_is_its_cost(project, nvml):
    every_third = DISTURBED.replace("grep -qx 6", "grep -qxE '1?[258]|[2-9].*[147]'")
    files = {"bench.sh": every_third, "plain.sh": BENCH, "values": "a 10", "slow": "a 99"}
    project.commit({**files, "side": "old"})
    project.commit({"side": "new"})
    project.configure(platforms={"gpu": {"gpu": {}}}, budget="2s")
    project.compare(env=nvml | {"TROUBLE": "4", "FAKE_STATE": str(project.folder / "state")})
    assert project.verdicts()["a"] != "unchanged"
    # The first time is set aside too, unless it comes so early that it looks usual.
    assert project.comparison["results"][0]["set_aside"] in ({}, {"power cap": 1})


def test_two_gpu_models_can_be_the_sides(project, nvml):
    project.two_commits()
    platforms = {
        n: {"gpu": {}, "env": {"CUDA_VISIBLE_DEVICES": f"GPU-{i}"}} for i, n in enumerate("ah")
    }
    project.configure(
        platforms=platforms, builds=NOTES_ARCH, benchmarks={"suite": json_benchmark(build="b")}
    )
    sides = ("--baseline-platform=a", "--candidate-platform=h")
    project.compare(*sides, env=nvml | {"FAKE_GPUS": "A100:80,H100:90"})
    assert sorted(project.builds) == ["80", "90"]
    recorded = project.comparison["results"][0]["machine"]["details"]["gpus"]
    assert [gpu["model"] for gpu in recorded] == ["A100", "H100"]


@pytest.mark.parametrize("usual", ["4", "0 4242 0"], ids=["power cap", "idle process"])
def test_a_lasting_power_cap_or_an_idle_process_still_gets_a_verdict(project, nvml, usual):
    (project.folder / "state").write_text(usual)
    project.two_commits()
    project.configure(platforms={"gpu": {"gpu": {}}})
    project.compare(env=nvml | {"FAKE_STATE": str(project.folder / "state")})
    assert project.verdicts() == {"a": "regressed", "b": "unchanged"}
    assert project.comparison["results"][0]["set_aside"] == {}


def test_a_gpu_that_another_process_keeps_busy_gives_no_verdict(project, nvml):
    (project.folder / "state").write_text("0 4242 90")
    project.two_commits()
    project.configure(platforms={"gpu": {"gpu": {}}}, budget="0.5s")
    env = nvml | {"FAKE_STATE": str(project.folder / "state"), "FAKE_GPUS": "A100:80,A100:80"}
    assert "for another process" in project.compare(env=env).stdout
    assert {*project.verdicts().values()} == {"undecided"}
    project.compare("--fresh", "--budget=1m", env=env | {"CUDA_VISIBLE_DEVICES": "1"})
    assert project.verdicts() == {"a": "regressed", "b": "unchanged"}


def test_a_mig_instance_is_disturbed_only_from_within(project, nvml):
    (project.folder / "state").write_text("0 4242 90")
    project.two_commits()
    project.configure(platforms={"gpu": {"gpu": {}}})
    project.env |= nvml | {"FAKE_STATE": str(project.folder / "state"), "FAKE_MIG": "1"}
    project.env["FAKE_GPUS"] = "A100:80,H100:90"
    project.compare(env={"CUDA_VISIBLE_DEVICES": "MIG-0b"})
    [result] = project.comparison["results"]
    assert (project.verdicts()["a"], result["set_aside"]) == ("regressed", {})
    assert [(g["model"], g["mig"]) for g in result["machine"]["details"]["gpus"]] == [
        ("A100", True)
    ]
    shared = project.compare("--budget=0.1s", env={"CUDA_VISIBLE_DEVICES": "MIG-0a"})
    assert "for another process" in shared.stdout


@pytest.fixture
def amd(tmp_path):
    """The variables for a machine with three of AMD's GPUs."""
    tool = tmp_path / "rocm_agent_enumerator"
    tool.write_text("#!/bin/sh\nprintf '%s\\n' gfx000 gfx90a gfx942 gfx9-4-generic gfx1100\n")
    tool.chmod(0o755)
    return {"PATH": f"{tmp_path}:/usr/bin:/bin"}


@pytest.mark.parametrize(
    ("lists", "names", "architectures"),
    [
        ({}, "0 1 2", "gfx1100 gfx90a gfx942"),
        ({"CUDA": "1"}, "1", "gfx942"),
        ({"HIP": "2", "CUDA": "1"}, "2", "gfx1100"),
        ({"ROCR": "2,1", "HIP": "1"}, "1", "gfx942"),
        ({"ROCR": "0,1", "HIP": "0,2,1"}, "0", "gfx90a"),
        ({"ROCR": "1", "CUDA": "1"}, "", ""),
        ({"HIP": "-1"}, "", ""),
        ({"ROCR": "GPU-abc"}, "GPU-abc", "gfx1100 gfx90a gfx942"),
    ],
)
def test_amds_lists_choose_one_after_the_other(amd, lists, names, architectures):
    env = amd | {f"{layer}_VISIBLE_DEVICES": words for layer, words in lists.items()}
    assert gpus.visible("rocm", env).names == names.split()
    assert gpus.architectures("rocm", env) == architectures.split()


@pytest.mark.parametrize(
    ("api", "seen", "recorded"), [("cuda", "1/1/PCI_BUS_ID", "90"), ("rocm", "1//", "gfx942")]
)
def test_a_launch_gets_the_gpu_that_slurm_means(project, nvml, amd, api, seen, recorded):
    project.two_commits()
    mode = "$ROCR_VISIBLE_DEVICES/$CUDA_VISIBLE_DEVICES/$CUDA_DEVICE_ORDER"
    benchmark = json_benchmark(command=f'MODE="{mode}" ./bench.sh ${{output}}')
    project.configure(platforms={"gpu": {"gpu": {"api": api}}}, benchmarks={"suite": benchmark})
    grant = dict.fromkeys(["SLURM_JOB_ID", *gpus.DEVICE_LISTS.values()], "1")
    project.compare(env=nvml | amd | grant | {"FAKE_GPUS": "T4:75,H100:90"})
    assert {mode for _, mode in project.launches} == {seen}
    [gpu] = project.comparison["results"][0]["machine"]["details"]["gpus"]
    assert gpu["architecture"] == recorded
