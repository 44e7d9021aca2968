import csv
import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SAMPLES, abreast

from abreast.harnesses import HARNESSES
from abreast.harnesses.content import Content, OutputError
from abreast.harnesses.harness import Request
from abreast.harnesses.patterns import exact_pattern
from abreast.harnesses.units import base_unit, usual_direction

NO_INPUT = ("criterion-table", "gha-history")


def parse(path, status=0):
    done = abreast("parse", path, status=status)
    return done.stderr if status else list(csv.DictReader(io.StringIO(done.stdout)))


def read(harness, data):
    content = data if isinstance(data, bytes) else json.dumps(data).encode()
    return HARNESSES[harness].read(Content({"output": content}))


def entry(name, time=1, **more):
    times = {"real_time": time, "cpu_time": time, "time_unit": "ms"}
    return {"name": name, "run_name": name, "run_type": "iteration", **times, **more}


def expectations():
    if not SAMPLES.exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason="needs the shared samples"))]
    with (SAMPLES / "EXPECTED.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [pytest.param(row, id=row["file"]) for row in rows if row["format"] not in NO_INPUT]


@pytest.mark.parametrize("expected", expectations())
def test_public_samples(expected):
    if "truncated" in expected["file"]:
        assert "cut short" in parse(SAMPLES / expected["file"], status=2)
        return
    rows = parse(SAMPLES / expected["file"])
    assert len({row["case"] for row in rows if row["status"] == "ok"}) == int(expected["cases"])
    assert len({(row["case"], row["metric"]) for row in rows}) == len(rows)
    probe = next(row for row in rows if row["case"] == expected["probe_name"])
    if expected["probe_seconds"] != "NA":
        assert (probe["metric"], probe["unit"], probe["status"]) == ("time", "s", "ok")
        assert float(probe["value"]) == pytest.approx(
            float(expected["probe_seconds"]), rel=1e-9, abs=0
        )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_parse_prints_base_units_and_keeps_names_text(tmp_path, encoding):
    entries = [
        {"name": 'a,"b"', "unit": "µs", "value": 1500},
        {"name": "=cmd()", "unit": "GB/s", "value": "2"},
    ]
    text = json.dumps(entries, ensure_ascii=False, indent=1).replace("\n", "\r\n")
    (tmp_path / "out").write_bytes(text.encode(encoding))
    assert [list(row.values()) for row in parse(tmp_path / "out")] == [
        ['a,"b"', "time", "s", "0.0015", "ok"],
        ["'=cmd()", "value", "B/s", "2000000000", "ok"],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "No such file"), ("", "empty"), ("{}", "not results"), ('[{"name": "a"}]', "'unit'")],
)
def test_parse_names_what_is_wrong(tmp_path, content, message):
    if content is not None:
        (tmp_path / "out").write_text(content)
    assert message in parse(tmp_path / "out", status=2)


@pytest.mark.parametrize(
    ("typed", "name", "factor", "direction"),
    [
        ("ns/iter", "s", 1e-9, "lower"),
        ("Milliseconds", "s", 1e-3, "lower"),
        ("bytes", "B", 1, "lower"),
        ("Mbps", "bps", 1e6, "higher"),
        ("KiB", "B", 1024, "lower"),
        ("B/op", "B/op", 1, "lower"),
        ("MB/ms", "B/s", 1e9, "higher"),
        ("requests per second", "requests/s", 1, "higher"),
        ("GFLOPS", "FLOPS", 1e9, "higher"),
        ("B/cycle", "B/cycle", 1, None),
        ("score", "score", 1, None),
    ],
)
def test_units(typed, name, factor, direction):
    unit = base_unit(typed)
    assert (unit.name, unit.factor) == (name, pytest.approx(factor, rel=1e-9, abs=0))
    assert (unit.direction or usual_direction(unit.name)) == direction


@pytest.mark.parametrize("spelling", ["inf", "-inf", "nan", "-nan", "Infinity", "NaN", "-NaN"])
def test_a_counter_that_is_not_finite_is_unavailable(spelling):
    text = json.dumps({"benchmarks": [entry("inf nan", ratio=7)]}).replace("7", spelling)
    readings = read("google-benchmark", text.encode())
    assert [(r.case, r.metric, r.status) for r in readings] == [
        ("inf nan", "time", "ok"),
        ("inf nan", "cpu_time", "ok"),
        ("inf nan", "ratio", "unavailable"),
    ]


def test_repetitions_give_their_median_and_aggregates_are_no_cases():
    aggregate = {"run_name": "a", "run_type": "aggregate"}
    entries = [
        *(entry("a", time) for time in (1, 9, 2)),
        {**entry("a_mean", 4), **aggregate, "aggregate_name": "mean"},
        {"name": "a_BigO", **aggregate, "aggregate_name": "BigO", "big_o": "N"},
    ]
    readings = read("google-benchmark", {"benchmarks": entries})
    assert [(r.case, r.value) for r in readings if r.metric == "time"] == [("a", 0.002)]


FIELDS = ["name", "unit", "value", "direction", "real_time", "cpu_time", "run_type", "family_index"]
VALUES = st.one_of(
    st.none(), st.booleans(), st.floats(), st.integers(), st.lists(st.none(), max_size=1),
    st.sampled_from(["a", "ms", "iteration", "\ud800", "", 10**400]),
)  # fmt: skip
ENTRIES = st.lists(
    st.dictionaries(st.sampled_from(FIELDS), VALUES, min_size=3) | VALUES, max_size=3
)


@pytest.mark.parametrize("harness", ["json", "google-benchmark"])
@given(ENTRIES | st.fixed_dictionaries({"benchmarks": ENTRIES}) | st.binary(max_size=30))
def test_any_output_gives_readings_or_a_clear_error(harness, data):
    try:
        readings = read(harness, data)
    except OutputError as error:
        assert str(error)
    else:
        assert all((r.value is not None) == (r.status == "ok") for r in readings)


@given(st.sets(st.text("ab(|]?\\", min_size=1, max_size=30), min_size=1), st.text("ab(|]?\\"))
def test_a_filter_matches_its_cases_and_no_other(cases, other):
    pattern = re.compile(exact_pattern(cases))
    assert all(pattern.search(case) for case in cases)
    assert bool(pattern.search(other)) == (other in cases)


def test_google_benchmark_lists_plain_names_whatever_format_the_user_asks_for(tmp_path):
    request = Request(tmp_path, 0, None, ["./bench", "--benchmark_format=json"])

    def ask(invocation):
        flags = dict(word.split("=") for word in [*request.words[1:], *invocation.args])
        names = [] if "--benchmark_filter" in flags else ["a", "b"]
        is_plain = flags["--benchmark_format"] == "console"
        return "\n".join(names) if is_plain else json.dumps({"benchmarks": names})

    assert [*HARNESSES["google-benchmark"].list_cases(ask, request)] == ["a", "b"]
