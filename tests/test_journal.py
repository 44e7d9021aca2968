"""What users stored must open in every later release."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support import json_benchmark

from abreast.files import digest
from abreast.machines.hardware import Machine

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def journal(project):
    """The journal of a comparison that still lacks pairs."""
    project.two_commits()
    project.configure()
    project.compare("--budget", "1ms")
    [path] = project.store.glob("series/*/*/journal.jsonl")
    return path


@pytest.mark.parametrize(
    ("sample", "launches", "change"),
    [("journal-1.jsonl", 26, 1.3215), ("journal-2.jsonl", 16, 1.2701)],
)
def test_a_recorded_journal_opens_whole_and_is_continued(project, sample, launches, change):
    same = "hash 34.5 us\nchecksum 95 us\ncrc32 285 us\nremainder 103 us\n"
    project.two_commits(
        f"{same}count_lines 3.8 us\ncount_words 26 us\n",
        f"{same}count_lines 1.19 us\ncount_words 60.4 us\n",
    )
    project.configure()
    project.compare("--budget", "1ms")
    [journal] = project.store.glob("series/*/*/journal.jsonl")
    shutil.copy(FIXTURES / sample, journal)
    project.launch_log.unlink()
    project.compare()
    assert journal.read_bytes().startswith((FIXTURES / sample).read_bytes())
    assert project.comparison["launches"] == launches + len(project.launches)
    assert len(project.table) == project.comparison["launches"] * 6
    assert project.verdicts()["count_lines"] == "improved"
    assert project.cases()["count_words"]["change"] == pytest.approx(change, abs=0.002)


@pytest.mark.parametrize("sample", ["journal-3.jsonl", "journal-4.jsonl"])
def test_a_recorded_journal_of_several_programs_opens_whole_and_is_continued(project, sample):
    script = """#!/bin/sh\necho '[{"name": "run", "unit": "ms", "value": '$(cat %s)'}]' >"$1"\n"""
    project.commit({"a.sh": script % "a", "b.sh": script % "b", "a": "10", "b": "10"})
    project.commit({"b": "20"})
    project.configure(benchmarks={"suite": json_benchmark(command="./*.sh ${output}")})
    project.compare("--budget", "1ms")
    [journal] = project.store.glob("series/*/*/journal.jsonl")
    shutil.copy(FIXTURES / sample, journal)
    project.compare()
    assert journal.read_bytes().startswith((FIXTURES / sample).read_bytes())
    assert project.table.groupby("job").size()[1] == 8
    assert project.verdicts() == {"a.sh/run": "unchanged", "b.sh/run": "regressed"}


def test_a_journal_from_a_newer_release_is_left_alone(project, journal):
    newer = journal.read_text().replace('"format": 4', '"format": 99')
    journal.write_text(newer)
    assert "newer Abreast" in project.compare(status=2).stderr
    assert journal.read_text() == newer


def test_launches_from_another_model_of_machine_are_kept_but_not_pooled(project, journal):
    job, *rest = map(json.loads, journal.read_text().splitlines())
    job["machine"]["cpu"] = "another model"
    before = "".join(json.dumps(record) + "\n" for record in (job, *rest))
    journal.write_text(before)
    project.compare()
    assert project.comparison["launches"] == len(project.launches) - 4
    assert journal.read_text().startswith(before)


def test_a_device_number_matters_only_among_unlike_gpus():
    alike = Machine("a", "cpu", 2, {"GPU-1": "A100", "GPU-2": "A100"}, "0")
    unlike = replace(alike, gpus={"GPU-1": "A100", "GPU-2": "T4"})
    assert alike.model == replace(alike, host="b", visible_gpus="1").model
    assert unlike.model != replace(unlike, visible_gpus="1").model


def test_keys_never_change():
    assert digest("a", {"b": [1, None]}) == "62818cf3a03a820c5873"
