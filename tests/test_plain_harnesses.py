"""A whole command, and a program that prints its own numbers."""

import pytest

SCRIPT = """#!/bin/sh
echo "starting with 4 threads"
printf '\\033[32msetup took 1,200.5 us\\033[0m\\r\\n'
echo "solve took $(cat cost) ms"
echo "rate: $((1000 / $(cat cost))) GB/s" >&2
"""


@pytest.fixture
def printing(project):
    project.commit({"run.sh": SCRIPT, "cost": "10"})
    project.commit({"cost": "20"})
    return project


def regex(pattern, **settings):
    return {"harness": "regex", "command": "./run.sh", "pattern": pattern, **settings}


def test_patterns_read_names_numbers_and_units_from_either_stream(printing):
    printing.configure(
        benchmarks={
            "groups": regex(r"^(?P<name>\w+) took (\S+) (?P<unit>\w+)$"),
            "named": regex(
                {"rate": r"rate: (\d+)", "after": r"(?<=us\n)solve took (\d+)"}, unit="GB/s"
            ),
            "lone": regex(r"solve took (\d+)", unit="ms"),
        }
    )
    printing.compare()
    cases = printing.cases("benchmark", "case")
    assert {name: (c["verdict"], c["candidate"]) for name, c in cases.items()} == {
        "groups/setup": ("unchanged", pytest.approx(1.2005e-3)),
        "groups/solve": ("regressed", 0.02),
        "named/rate": ("regressed", 50e9),
        "named/after": ("improved", 20e9),
        "lone/result": ("regressed", 0.02),
    }
    assert "starting with" not in "".join(
        line.split('"log"')[0]
        for journal in printing.store.glob("series/*/*/journal.jsonl")
        for line in journal.read_text().splitlines()
    )


@pytest.mark.parametrize(
    ("settings", "status", "message"),
    [
        (regex(r"elapsed (\d+)", unit="s"), 3, "matches nothing"),
        (
            regex(r"setup took ([\d,]+)", unit="s"),
            3,
            "has '1,200' where the pattern expects a number",
        ),
        (
            regex({"a": r"took (\d+) ms", "b": r"typo (\d+)"}, unit="s"),
            3,
            "its pattern matches nothing",
        ),
        (regex(r"took \d+", unit="s"), 2, "one group around the number"),
        (regex(r"took (\d+)"), 2, "the unit is unknown"),
        ({"harness": "regex", "command": "./run.sh"}, 2, "pattern: this key is required"),
        ({"harness": "command", "command": "./run.sh", "unit": "s"}, 2, "only harness regex"),
    ],
)
def test_a_pattern_that_cannot_work_is_explained(printing, settings, status, message):
    printing.configure(benchmarks={"b": settings})
    done = printing.compare(status=status)
    assert message in done.stdout + done.stderr


def test_a_whole_command_is_timed_from_outside(project):
    project.commit({"seconds": "0.01"})
    project.commit({"seconds": "0.2"})
    project.configure(
        benchmarks={
            "sleep": {"harness": "command", "command": "sleep $(cat seconds)"},
            "broken": {"harness": "command", "command": "exit 7"},
        }
    )
    assert "exited with status 7" in project.compare(status=3).stdout
    case = project.cases("benchmark")["sleep"]
    assert case["verdict"] == "regressed"
    assert case["baseline"] >= 0.01
    assert case["candidate"] >= 0.2
