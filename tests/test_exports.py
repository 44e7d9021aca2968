"""With the real tools that read the exports."""

import csv
import io
import json
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Project, need_program

from abreast.diffing.comparing import Question, diff
from abreast.exports import writer
from abreast.harnesses.recognition import read_path

BEFORE = "slashless 10\na/b/c/d 10\na/b/c/e 10\n=x<y>|z 4\nrate 5 GB/s\ngone 1\nbroken 1\n"
AFTER = "slashless 20\na/b/c/d 10\na/b/c/e 5\n=x<y>|z 4\nrate 6 GB/s\nnew 1\nbroken null\n"


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("exports"))
    project.two_commits(BEFORE, AFTER)
    project.configure(export={"junit": "out/junit.xml"})
    project.compare("--export", "go:baseline=old.txt", "--export", "go=new.txt", status=3)
    return project


def export(project, wanted):
    return project.run("abreast", "export", wanted).stdout


def tool(project, program, *args, stdin=""):
    argv = [need_program(program), *args]
    done = subprocess.run(argv, cwd=project.path, input=stdin, capture_output=True, text=True)
    assert (done.returncode, done.stderr if done.returncode else "") == (0, "")
    return done.stdout


def test_criterion_table_takes_any_ids(compared):
    table = tool(compared, "criterion-table", stdin=export(compared, "criterion-table"))
    rows = [line.split("|")[1:-1] for line in table.splitlines() if line.startswith("| **")]
    assert {len(row) for row in rows} == {3}
    assert len(rows) == 7
    assert "2.00x slower" in next(row[2] for row in rows if "slashless" in row[0])
    assert "20.00 ms" in tool(
        compared, "criterion-table", stdin=export(compared, "cargo-criterion")
    )


def test_critcmp_reads_the_baselines(compared):
    for side in ("baseline", "candidate"):
        compared.write({f"{side}.json": export(compared, f"critcmp:{side}")})
    lines = tool(compared, "critcmp", "baseline.json", "candidate.json").splitlines()
    [row] = (line.split() for line in lines if line.startswith("slashless"))
    assert [cell for cell in row if cell[0].isdigit()] == [
        "1.00",
        "10.0±0.00ms",
        "2.00",
        "20.0±0.00ms",
    ]


def test_benchstat_gets_every_launch(compared):
    table = csv.reader(
        io.StringIO(tool(compared, "benchstat", "-format=csv", "old.txt", "new.txt"))
    )
    rows = {row[0]: row for row in table if row}
    assert rows["_slashless"][5] == "+100.00%"
    assert rows["_slashless"][6].endswith(f"n={compared.cases()['slashless']['pairs']}")
    assert rows["_rate"][5] == "+20.00%"


def test_github_action_benchmark_gets_one_file_for_each_direction(compared):
    smaller, bigger = (
        json.loads(export(compared, f"custom{k}IsBetter")) for k in ("Smaller", "Bigger")
    )
    assert [(e["name"], e["unit"], e["value"]) for e in bigger] == [("rate", "B/s", 6e9)]
    assert {e["name"]: e["value"] for e in smaller if e["unit"] == "ns"} == {
        "slashless": 2e7, "a/b/c/d": 1e7, "a/b/c/e": 5e6, "=x<y>|z": 4e6, "new": 1e6,
    }  # fmt: skip


def test_junit_and_csv_hold_every_verdict(compared):
    root = ElementTree.parse(compared.path / "out/junit.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["8", "1", "1"]
    assert root.find(".//testcase[failure]").get("name") == "slashless"
    rows = csv.DictReader(io.StringIO(export(compared, "csv")))
    assert {row["case"].removeprefix("'"): row["verdict"] for row in rows} == compared.verdicts()
    assert "\n&&&& FAILED broken\n" in export(compared, "perf")
    assert "PASSED" not in export(compared, "perf")
    assert "PERF broken 0.001 -sec" in export(compared, "perf:baseline")


def test_an_export_that_cannot_be_written_is_refused_before_measuring(project):
    project.two_commits()
    project.configure()
    assert "Did you mean 'junit'?" in project.compare("--export", "junti=x", status=2).stderr
    assert not project.launches
    assert "holds no comparison" in project.run("abreast", "export", "csv", status=2).stderr


@pytest.mark.parametrize(
    "wanted", ["cargo-criterion", "critcmp", "customSmallerIsBetter", "go", "perf", "junit"]
)
@given(
    st.dictionaries(st.text(min_size=1, max_size=8), st.floats(1e-9, 1e3), min_size=1, max_size=4)
)
def test_whatever_the_names_an_export_reads_back_whole(tmp_path, wanted, seconds):
    file = tmp_path / "results"
    file.write_text(json.dumps([{"name": k, "unit": "s", "value": v} for k, v in seconds.items()]))
    file.write_text(writer(wanted)(diff(file, file, Question())))
    if wanted == "junit":
        assert len(ElementTree.parse(file).findall(".//testcase")) == len(seconds)
    else:
        values = sorted(reading.value for reading in read_path(file).readings)
        assert values == pytest.approx(sorted(seconds.values()), rel=1e-9, abs=0)
