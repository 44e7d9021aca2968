import itertools
import math
import time

import pulp
from hypothesis import given, settings
from hypothesis import strategies as st

from abreast.scheduling.packing import pack

# Taking the longest first gives 7; the best is 6.
AWKWARD = dict(zip("abcde", (3, 3, 2, 2, 2), strict=True))


def makespan(packs, seconds):
    return max(sum(seconds[item] for item in one) for one in packs)


def durations(most):
    return st.lists(st.integers(1, 600), min_size=1, max_size=most).map(
        lambda values: {f"r{index}": value for index, value in enumerate(values)}
    )


@settings(max_examples=20)
@given(durations(7), st.integers(1, 3))
def test_jobs_finish_as_nearly_together_as_they_can(seconds, count):
    best = min(
        max(
            sum(s for s, own in zip(seconds.values(), jobs, strict=True) if own == job)
            for job in jobs
        )
        for jobs in itertools.product(range(count), repeat=len(seconds))
    )
    packs = pack(seconds, count, time.monotonic() + 60)
    assert sorted(itertools.chain(*packs)) == sorted(seconds)
    assert makespan(packs, seconds) <= 1.011 * best


@given(durations(200), st.integers(1, 32))
def test_without_time_for_the_solver_the_answer_is_valid_and_fair(seconds, count):
    packs = pack(seconds, count, -math.inf)
    assert sorted(itertools.chain(*packs)) == sorted(seconds)
    assert 0 < len(packs) <= count
    assert makespan(packs, seconds) <= sum(seconds.values()) / count + max(seconds.values())


def test_the_solver_beats_taking_the_longest_first():
    assert makespan(pack(AWKWARD, 2, time.monotonic() + 60), AWKWARD) == 6


def test_a_solver_that_does_not_start_costs_only_its_gain(monkeypatch):
    monkeypatch.setattr(pulp.PULP_CBC_CMD, "pulp_cbc_path", "/nowhere/cbc")
    assert makespan(pack(AWKWARD, 2, time.monotonic() + 60), AWKWARD) == 7
