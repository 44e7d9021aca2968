import json
import random
from pathlib import Path

import pytest
from support import RECORDED, SAMPLES, abreast

from abreast.diffing.series import series_names


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(path, values, unit="ms"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps([{"name": k, "unit": unit, "value": v} for k, v in values.items()]))


def cases(*args, status=0):
    found = json.loads(abreast("diff", *args, "--format=json", status=status).stdout)["cases"]
    return {"/".join(filter(None, [case["benchmark"], case["case"]])): case for case in found}


def verdicts(*args, status=0):
    return {name: case["verdict"] for name, case in cases(*args, status=status).items()}


def test_one_launch_a_side_gives_the_change_but_no_verdict(tmp_path):
    save(tmp_path / "old", dict(zip("abcd", [52.319, 34.515, 53.157, 34.171], strict=True)))
    save(tmp_path / "new", dict(zip("abcd", [49.456, 33.692, 27.009, 26.390], strict=True)))
    shown = abreast("diff", "old", "new", "--markdown=out/report.md", "--json=c.json").stdout
    rows = [line.split() for line in shown.splitlines() if line.startswith("undecided")]
    assert {row[1]: row[-1] for row in rows} == {
        "a": "-5.47%", "b": "-2.38%", "c": "-49.19%", "d": "-22.77%",
    }  # fmt: skip
    for report in (shown, (tmp_path / "out/report.md").read_text()):
        assert "No verdict" in report
        assert "one launch a side cannot show the noise between launches" in report
    abreast("diff", "old", "new", "--fail-on-regression", status=4)
    assert verdicts("old", "new", "--threshold=5%") == dict.fromkeys("acd", "improved") | {
        "b": "unchanged"
    }
    abreast("diff", "new", "old", "--threshold=5%", "--fail-on-regression", status=1)


def test_folders_of_launches_are_judged_by_their_noise(tmp_path):
    chance = random.Random(1)
    for side, slower in (("old", 10), ("new", 13)):
        for run in range(1, 11):
            means = {"same": (10, 0.003), "slower": (slower, 0.01), "wild": (10, 0.3), side: (1, 0)}
            values = {
                k: mean * chance.lognormvariate(0, noise) for k, (mean, noise) in means.items()
            }
            save(tmp_path / side / f"{side}{run}.json", values)
    (tmp_path / "old/notes.txt").write_text("measured on Monday")
    assert verdicts("old", "new") == {
        "same": "unchanged", "slower": "regressed", "wild": "undecided",
        "old": "removed", "new": "added",
    }  # fmt: skip
    assert "No results in old/notes.txt" in abreast("diff", "old", "new").stdout
    assert (
        abreast("diff", "old", "new", "--format=go", "--filter=same").stdout.count("Benchmark_same")
        == 10
    )


def test_files_of_different_benchmarks_are_not_taken_for_launches(tmp_path):
    for side, factor in (("old", 1), ("new", 2)):
        save(tmp_path / side / f"gemm-fp32_2026-0{factor}-09_T02-27-59.json", {"run": 1})
        save(tmp_path / side / f"gemm-fp64_2026-0{factor}-09_T02-28-30.json", {"run": 5 * factor})
    assert verdicts("old", "new", "--threshold=1%") == {
        "gemm-fp32/run": "unchanged",
        "gemm-fp64/run": "regressed",
    }


@pytest.mark.parametrize(
    ("pattern", "numbers", "are_launches"),
    [
        ("run%d-h100.json", [1, 2, 7], True),
        ("%d/sha256.json", [1, 2, 3], True),
        ("scan-%d.json", [1, 2, 3, 4, 6, 7], True),
        ("slurm-%d.out", [4410, 4477], True),
        ("threads%d.json", [1, 2, 3], False),
        ("%d.json", [1024, 2048], False),
        ("size-%d.json", [100000, 1000000, 10000000], False),
    ],
)
def test_which_numbers_count_launches(pattern, numbers, are_launches):
    names = {*series_names([Path(pattern % number) for number in numbers]).values()}
    assert len(names) == (1 if are_launches else len(numbers))


def test_what_a_crash_left_in_a_folder_fails(tmp_path):
    for path in ("old/sort.json", "old/hash.json", "new/sort.json"):
        save(tmp_path / path, {path[4:8]: 1})
    (tmp_path / "new/hash.json").touch()
    found = verdicts("old", "new", "--threshold=5%", status=3)
    assert found == {"*": "failed", "hash": "failed", "sort": "unchanged"}


def test_each_sides_own_hash_and_date_do_not_keep_cases_apart(tmp_path):
    save(tmp_path / "old", {"2024-01-30:2612345:fib": 1, "n/1000000": 1, "crc/edb88320": 1})
    save(tmp_path / "new", {"2024-02-02:6f66febb:fib": 2, "n/2000000": 1, "crc/edb88320": 1})
    assert {name: c["change"] for name, c in cases("old", "new").items()} == {
        "<date>:<commit>:fib": 1,
        "crc/edb88320": 0,
        "n/1000000": None,
        "n/2000000": None,
    }


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the shared samples")
def test_lurks_two_commits_match():
    found = cases(*sorted(SAMPLES.glob("cargo-criterion/lurk-*.json")))
    assert len(found) == 4
    probe = found["LEM Fibonacci Prove - rc = 600/ref=<commit>/num-100"]
    assert probe["change"] == pytest.approx(1.862837838 / 1.840244373 - 1, rel=1e-6)


def test_a_value_that_does_not_tell_its_direction_is_not_guessed(tmp_path):
    save(tmp_path / "old", {"free": 100}, "MB")
    save(tmp_path / "new", {"free": 200}, "MB")
    assert verdicts("old", "new", "--threshold=5%") == {"free": "undecided"}
    assert verdicts("old", "new", "--threshold=5%", "--direction=higher") == {"free": "improved"}
    save(tmp_path / "new", {"free": 200}, "ms")
    assert "cannot compare" in cases("old", "new", status=3)["free"]["note"]


def test_an_unfinished_log_is_not_passed_off_as_whole(tmp_path):
    log = "&&&& RUNNING bench\n&&&& PERF a 1 -sec\n"
    (tmp_path / "old").write_text(f"{log}&&&& PERF b 1 -sec\n&&&& PASSED bench\n")
    (tmp_path / "new").write_text(log)
    assert verdicts("old", "new", "--threshold=1%", status=3) == {
        "*": "failed",
        "b": "failed",
        "a": "unchanged",
    }


def test_sizes_and_hardware_must_agree_but_a_devices_number_need_not(tmp_path):
    sycl = RECORDED / "sycl-bench.csv"
    (tmp_path / "larger").write_text(sycl.read_text().replace(",1024,", ",2048,"))
    assert verdicts(sycl, "larger", "--filter=Good") == {
        "Good(size=1024 local=256)": "removed",
        "Good(size=2048 local=256)": "added",
    }
    (tmp_path / "elsewhere").write_text(sycl.read_text().replace("SimSYCL virtual", "Another"))
    assert "different hardware" in cases(sycl, "elsewhere", "--filter=Good")["Good"]["note"]
    nvbench = RECORDED / "nvbench.json"
    (tmp_path / "fourth").write_text(nvbench.read_text().replace("Device=0", "Device=4"))
    found = cases(nvbench, "fourth", "--filter=no_axes", "--metric=cpu_time")
    assert {name: (c["metric"], c["change"]) for name, c in found.items()} == {
        "no_axes | Device=0": ("cpu_time", 0)
    }


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["old", "missing"], "No such file"),
        (["old", "empty"], "holds no results"),
        (["old", "old", "--threshold=5"], "like 5%"),
        (["old", "old", "--metric=tiem"], "Did you mean 'time'?"),
        (["old", "old", "--filter=("], "not a regular expression"),
        (["old", "old", "--json=old"], "cannot write to 'old'"),
        (["old", "old", "--json=/dev/full"], "No space left"),
        (["old", "old", "--export=junit"], "FORMAT=FILE"),
        (["old", "old", "--format=junti"], "Did you mean 'junit'?"),
        (["old", "old", "--format=go:old"], "no side 'old'"),
    ],
)
def test_bad_input_is_explained(tmp_path, args, message):
    save(tmp_path / "old", {"a": 1})
    (tmp_path / "empty").mkdir()
    assert message in abreast("diff", *args, status=2).stderr
