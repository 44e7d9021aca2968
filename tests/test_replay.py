"""The loop as a whole, on made-up noise, through the replay of benchmarks/verdicts."""

import math
import random

import pytest
from replay import Scenario, trial
from tape import PACES, Take

KINDS = {"steady": 0.004, "noisy": 0.04}


@pytest.fixture(scope="module")
def tape():
    rng = random.Random(1)

    def take(pace):
        luck = {kind: math.exp(rng.gauss(0, noise)) for kind, noise in KINDS.items()}
        values = {kind: [1e-6 * luck[kind]] * pace.repetitions for kind in KINDS}
        costs = {kind: [1.6 * pace.case_seconds] * pace.repetitions for kind in KINDS}
        return Take(0.003, values, values, costs)

    return {way: [(take(pace), take(pace)) for _ in range(500)] for way, pace in PACES.items()}


def outcomes(tape, count, **scenario):
    return [trial(tape, Scenario(tuple(KINDS), **scenario), number) for number in range(count)]


def test_identical_sides_are_called_unchanged_across_jobs(tape):
    found = outcomes(tape, 60, copies=2, results=2)
    assert sum(one.false_alarms for one in found) <= 1
    assert sum(one.unchanged for one in found) >= 60 * 8 - 1


def test_a_small_change_is_found_and_the_steady_case_is_dropped_early(tape):
    found = outcomes(tape, 60, change=0.05)
    assert sum(one.planted.verdict == "regressed" for one in found) >= 59
    steady, noisy = (sum(one.its_launches for one in found[kind::2]) for kind in (0, 1))
    assert steady < 30 * 9 < noisy / 2


def test_a_doubling_among_eight_costly_cases_takes_eight_launches(tape):
    found = outcomes(tape, 16, change=1, startup=2, copies=4)
    assert {(one.planted.verdict, one.its_launches) for one in found} == {("regressed", 8)}


def test_a_change_that_only_long_launches_show_is_found(tape):
    found = outcomes(tape, 40, change=0.2, shows_from=0.01)
    assert sum(one.planted.verdict == "regressed" for one in found) >= 39
