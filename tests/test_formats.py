"""Each format as its real tool writes it, as people save it, cut short, and damaged at random."""

import json
import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import RECORDED, need_program

from abreast.errors import InputError
from abreast.harnesses import content
from abreast.harnesses.recognition import read_path

GO = """package p
import ("fmt"; "testing")
func BenchmarkSum(b *testing.B) { b.SetBytes(8); for i := 0; i < b.N; i++ {} }
func BenchmarkChatty(b *testing.B) { fmt.Println("hello"); for i := 0; i < b.N; i++ {} }
func BenchmarkBroken(b *testing.B) { b.Fatal("no") }
"""
RUST = """#![feature(test)]
extern crate test;
#[bench] fn sum(b: &mut test::Bencher) { b.iter(|| (0..test::black_box(9000u64)).sum::<u64>()) }
#[bench] fn broken(_: &mut test::Bencher) { panic!() }
#[test] fn unit() {}
"""
ESTIMATE = {"estimate": 1500.0, "unit": "ns"}
TEXTS = {
    "go": "pkg: a/b\nBenchmarkA-8 \t100\t 12.5 ns/op\t3 B/op\nBenchmarkB-8 100 250 ns/op\nPASS\n",
    "libtest": "running 2 tests\ntest a ... bench:  1,200.5 ns/iter (+/- 1)\n"
    "test b c ... bench: 34 ns/iter (+/- 1)\n\ntest result: ok. 2 measured\n",
    "perf": "&&&& RUNNING bench\n&&&& PERF a 0.125 -sec\n&&&& PERF b 25 -sec\n&&&& PASSED bench\n",
    "google-csv": "name,iterations,real_time,cpu_time,time_unit,label,"
    "error_occurred,error_message\n"
    '"a",10,1.25,1.5,us,,,\n"b",10,250,250,ms,,,\n',
    "cargo-criterion": "".join(
        json.dumps({"reason": "benchmark-complete", "id": name, "typical": ESTIMATE})
        + '\n{"reason":"group-complete","benchmarks":[]}\n'
        for name in "ab"
    ),
    "hyperfine": json.dumps({"results": [{"command": "a", "median": 1.5}]}, indent=1),
    "critcmp": json.dumps(
        {
            "name": "x",
            "benchmarks": {"a": {"criterion_estimates_v1": {"mean": {"point_estimate": 2}}}},
        }
    ),
    **{
        name: (RECORDED / name).read_text()
        for name in (
            "nvbench-throttled.json",
            "compute-benchmarks.csv",
            "sycl-bench.csv",
            "catch2-v3.xml",
        )
    },
}
CSV = ["google-csv", "compute-benchmarks.csv", "sycl-bench.csv"]
SAVED = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "blank lines": lambda text: text.replace("\n", "\n\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "log": lambda text: (
        f'[INFO] go, go\n{{"level": "info"}}\n\x1b[1mBuilt\x1b[0m\n{text}\nDone, bye\n'.encode()
    ),
    "CI log": lambda text: "".join(
        f"2026-03-01T10:00:00.1234567Z {n}\n" for n in text.splitlines()
    ).encode(),
}


@pytest.fixture
def read(tmp_path):
    def readings(data):
        (tmp_path / "out").write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_path(tmp_path / "out").readings

    return readings


def statuses(readings):
    return {r.short or r.case: r.status for r in readings if r.metric == "time"}


def test_real_go(tmp_path, read):
    need_program("go")
    (tmp_path / "p_test.go").write_text(GO)
    (tmp_path / "go.mod").write_text("module p\n")
    argv = ["go", "test", "-bench=.", "-benchtime=100x", "-count=2", "-cpu=1"]
    readings = read(subprocess.run(argv, cwd=tmp_path, capture_output=True).stdout)
    assert statuses(readings) == {
        "BenchmarkSum": "ok",
        "BenchmarkChatty": "ok",
        "BenchmarkBroken": "failed",
    }
    assert {(r.metric, r.unit) for r in readings} == {("time", "s"), ("MB/s", "B/s")}


def test_real_libtest(tmp_path, read):
    need_program("rustc")
    argv, env = ["rustc", "--test", "-", "-o", "b"], os.environ | {"RUSTC_BOOTSTRAP": "1"}
    subprocess.run(argv, cwd=tmp_path, input=RUST.encode(), env=env, check=True)
    printed = subprocess.run([tmp_path / "b", "--bench"], capture_output=True).stdout
    assert statuses(read(printed)) == {"sum": "ok", "broken": "failed"}


def test_real_hyperfine(tmp_path, read):
    need_program("hyperfine")
    argv = ["hyperfine", "-iN", "--runs=2", "--export-json=h", "sleep 0.01", "false"]
    subprocess.run(argv, cwd=tmp_path, capture_output=True, check=True)
    readings = read((tmp_path / "h").read_bytes())
    assert statuses(readings) == {"sleep 0.01": "ok", "false": "failed"}
    assert readings[0].value >= 0.01


def test_trouble_that_leaves_the_exit_status_alone_is_a_failure(read):
    [throttled] = read(TEXTS["nvbench-throttled.json"])
    assert (throttled.status, "throttled" in throttled.note) == ("failed", True)
    error = "#### ERROR exception occurred while running cub.bench.x: 'no GPU'\n&&&& PASSED"
    assert statuses(read(TEXTS["perf"].replace("&&&& PASSED", error)))["cub.bench.x"] == "failed"
    flagged = TEXTS["google-csv"] + '"c",,,,,,true,"boom"\n"d",,,,,,false,"no GPU"\n'
    assert statuses(read(flagged)) == {"a": "ok", "b": "ok", "c": "failed", "d": "skipped"}
    assert {r.case: r.status for r in read(TEXTS["catch2-v3.xml"]) if r.status != "ok"} == {
        "throws/t": "failed", "checks/c": "failed", "skips": "skipped",
    }  # fmt: skip


def test_cases_that_only_look_alike_stay_apart(read):
    assert [r.case for r in read(TEXTS["libtest"] * 2)] == ["a", "b c", "a #2", "b c #2"]
    named = TEXTS["google-csv"].replace('"a",10', '"BM_mean",99').replace('"b"', '"BM_stddev"')
    assert statuses(read(named)) == {"BM_mean": "ok", "BM_stddev": "ok"}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name", TEXTS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, name, way):
    assert read(SAVED[way](TEXTS[name])) == read(TEXTS[name])


@pytest.mark.parametrize("name", CSV)
def test_a_spreadsheets_semicolons_and_decimal_commas(read, name):
    semicolons = TEXTS[name].replace(",", ";")
    assert read(semicolons) == read(semicolons.replace(".", ",")) == read(TEXTS[name])


def test_two_decimal_marks_in_one_file_are_refused_with_the_line(read):
    with pytest.raises(InputError, match="line 3 has '1,250'"):
        read(TEXTS["google-csv"].replace(",", ";").replace("250", "1,250"))


@pytest.mark.parametrize("name", TEXTS)
def test_a_file_cut_within_its_data_is_never_passed_off_as_whole(read, name):
    text, whole = TEXTS[name], read(TEXTS[name])
    for end in range(1, len(text)):
        try:
            readings = read(text[:end])
        except InputError:
            continue
        # Where a format has no last line, nothing shows a cut at the end of a row.
        is_between_rows = name in (*CSV, "cargo-criterion") and "\n" in text[end - 1 : end + 4]
        says_so = any(r.case == "*" for r in readings)
        assert readings == whole or says_so or is_between_rows, text[:end]
        assert (
            all(r in whole for r in readings if r.unit == "s" and r.case != "*") or is_between_rows
        )


PIECES = st.sampled_from(
    [
        "",
        "\n",
        '"',
        ",",
        ";",
        "{",
        "[",
        "]",
        "}",
        "null",
        "[]",
        "-",
        "1e999",
        "nan",
        "\0",
        "<",
        "0",
        " ",
    ]
)


@pytest.mark.parametrize("name", TEXTS)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), PIECES), min_size=1, max_size=4))
def test_any_damage_gives_rows_or_a_clear_error(read, name, edits):
    text = TEXTS[name]
    for place, length, piece in edits:
        start = int(place * len(text))
        text = text[:start] + piece + text[start + length :]
    try:
        readings = read(text)
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert all((r.value is not None) == (r.status == "ok") for r in readings)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(content.MAX_OUTPUT_BYTES * 100)
    with pytest.raises(InputError, match="larger than 128 MiB"):
        read_path(tmp_path / "huge")
