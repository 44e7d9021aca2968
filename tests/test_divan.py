"""Against what the real library printed."""

from pathlib import Path

import pytest
from support import RECORDED

from abreast.harnesses import HARNESSES
from abreast.harnesses.harness import Listed, Request
from abreast.harnesses.recognition import read_path

PRINTED = RECORDED / "divan.txt"
DIVAN = HARNESSES["divan"]


def test_each_leaf_of_the_tree_is_a_case_with_its_median():
    results = read_path(PRINTED)
    assert results.format == "divan"
    assert {reading.case: reading.value for reading in results.readings} == pytest.approx(
        {
            "my_sums::add": 0.275e-9,
            "my_sums::upper::a  b": 15.94e-9,
            "my_sums::upper::c │ d": 59.21e-9,
            "my_sums::deep::nap::t=1": 2.088e-3,
            "my_sums::deep::nap::t=2": 2.094e-3,
            "my_sums::deep::make::Vec<u32>::1": 16.88e-9,
            "my_sums::deep::make::Vec<u32>::20": 25.82e-9,
        }
    )


def test_a_cut_tree_is_a_failure(tmp_path):
    (tmp_path / "cut").write_text(PRINTED.read_text().partition("\n╰─")[0])
    assert "failed" in {reading.status for reading in read_path(tmp_path / "cut").readings}


def test_listed_cases_are_selected_without_their_threads_and_never_cut_short():
    cases = DIVAN.list_cases(lambda _: PRINTED.read_text(), Request(Path(), 0, None))
    naps = {case: Listed() for case in cases if "nap" in case}
    args = DIVAN.invocation(Request(Path(), 0.01, naps, repetitions=2)).args
    assert args[-4:] == ["--min-time=0.02", "--sample-count=10", "--exact", "my_sums::deep::nap"]
    own = DIVAN.invocation(Request(Path(), 0, None, ["bench", "--max-time=1"])).args
    assert own == ["--bench", "--color=never"]
