import itertools
import math
import random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SHARED

from abreast.verdicts import betting
from abreast.verdicts.evidence import Evidence, Rule
from abreast.verdicts.ledger import Ledger
from abreast.verdicts.sample import BLOCK_PAIRS, Pair, Sample, log_change
from abreast.verdicts.table import SIDES, Pace, Reading, Row

RULE = Rule(threshold=0.01, resolution=0.05, alpha=0.05)
VALUES = st.sampled_from([0, -1, 1, 1.004, 1.03, 2, 1e9])


def judge(pairs, *, unit="s", direction="lower", cases=1):
    ledger = Ledger({"time": RULE}, cases)
    for number, values in enumerate(pairs):
        for side, value in zip(SIDES, values, strict=True):
            reading = Reading("x", "value", unit, value, direction)
            ledger.add(Row(1, 1, number, side, reading, Pace(shuffled=number < BLOCK_PAIRS)))
    [judgement] = ledger.judgements()
    return judgement


def until_decided(draw, alpha=0.0135 / 8, most=600):
    evidence = Evidence(Rule(0.01, 0.05, alpha))
    while evidence.changed is None and len(evidence.sample) < most:
        evidence.add(Pair(*draw(), shuffled=len(evidence.sample) < BLOCK_PAIRS))
    return evidence


def two_moded(rng):
    return math.exp(rng.gauss(0, 0.02)) * (1.4 if rng.random() < 0.25 else 1)


def wealth(pairs, sign, for_change=True):
    return betting.Gambler(
        betting.Game(Sample(pairs), 0.05), sign, 0, for_change=for_change
    ).wealth()


@settings(max_examples=15)
@given(
    st.lists(st.tuples(VALUES, VALUES), min_size=10, max_size=10),
    st.sampled_from([1, -1]),
    st.booleans(),
)
def test_bets_on_pairs_are_fair_whatever_the_values(pairs, sign, for_change):
    orders = list(itertools.product(*([Pair(a, b), Pair(b, a)] for a, b in pairs)))
    assert sum(wealth(order, sign, for_change) for order in orders) / len(orders) == pytest.approx(
        1
    )


@pytest.mark.parametrize(
    ("values", "least"), [(range(1, 15), 0.999999), ([1] * 9 + [2] * 5, 0), ([0] * 14, 0)]
)
def test_the_bet_on_the_block_is_fair_and_ties_only_lower_it(values, least):
    def block(chosen):
        baseline = [values[n] for n in chosen]
        candidate = [value for n, value in enumerate(values) if n not in chosen]
        return [Pair(*pair, shuffled=True) for pair in zip(baseline, candidate, strict=True)]

    found = [wealth(block(chosen), 1) for chosen in itertools.combinations(range(14), 7)]
    assert least < sum(found) / len(found) <= 1.000001


@given(VALUES, VALUES)
def test_swapping_the_sides_turns_the_sign_of_a_change(one, other):
    assert log_change(one, other) == pytest.approx(-log_change(other, one))


@pytest.mark.parametrize(
    ("pair", "direction", "verdict", "change"),
    [
        ((10, 20), "lower", "regressed", 1),
        ((10, 20), "higher", "improved", 1),
        ((20, 10), "higher", "regressed", -0.5),
        ((-20, -10), "lower", "regressed", 0.5),
        ((-1, 1), "lower", "regressed", 2),
        ((10, 10), "lower", "unchanged", 0),
        ((10, 10.05), "lower", "unchanged", 0.005),
        ((10, 10.3), "lower", "regressed", 0.03),
        ((0, 0), "lower", "unchanged", 0),
        ((0, 3), "lower", "regressed", None),
        ((3, 0), "lower", "improved", -1),
        ((10, 10), None, "unchanged", 0),
        ((10, 20), None, "undecided", 1),
    ],
)
def test_steady_values_are_decided_by_the_block_alone(pair, direction, verdict, change):
    found = judge([pair] * BLOCK_PAIRS, direction=direction, cases=8)
    assert (found.verdict, found.change) == (verdict, pytest.approx(change))


def test_a_small_steady_change_is_never_unchanged_while_it_awaits_proof():
    verdicts = [judge([(10, 10.3)] * n, cases=1000).verdict for n in range(1, 25)]
    assert set(verdicts) == {"undecided", "regressed"}


def test_too_few_pairs_show_the_estimate_and_how_many_more_would_decide():
    found = judge([(10, 20)] * 3)
    assert (found.verdict, found.change, found.low, found.high) == ("undecided", 1, None, None)
    assert judge([(10, 20)] * (3 + found.more_pairs)).verdict == "regressed"
    assert judge([(10, 20)] * (2 + found.more_pairs)).verdict == "undecided"


@given(st.lists(st.tuples(VALUES, VALUES), min_size=1))
def test_a_verdict_agrees_with_its_interval(pairs):
    found = judge(pairs * 4)
    if None not in (found.low, found.change, found.high):
        assert found.low <= found.change <= found.high
    if found.verdict == "unchanged":
        assert -0.05 <= found.low <= found.high <= 0.05
    if found.verdict == "regressed":
        assert found.low is None or found.low >= 0
    if found.verdict == "improved":
        assert found.high is None or found.high <= 0


def test_error_rates_on_two_moded_noise():
    rng = random.Random(1)
    same = [until_decided(lambda: (two_moded(rng), two_moded(rng))) for _ in range(1600)]
    slower = [until_decided(lambda: (two_moded(rng), 1.05 * two_moded(rng))) for _ in range(400)]
    assert sum(e.changed is True for e in same) <= 4
    assert sum(e.changed is False for e in same) >= 0.95 * 1600
    assert sum(e.changed is True for e in slower) >= 0.98 * 400
    assert sum(e.low <= 0.05 <= e.high for e in map(Evidence.estimate, slower)) >= 0.95 * 400


@pytest.mark.parametrize("ticks", [3.3, 10, 10.4])
def test_coarsely_rounded_times_are_judged_by_their_mean(ticks):
    rng = random.Random(3)

    def clock(slowdown):
        return math.floor(ticks * slowdown * rng.gauss(1, 0.01) + rng.random())

    same = [until_decided(lambda: (clock(1), clock(1)), most=3000) for _ in range(40)]
    slower = [until_decided(lambda: (clock(1), clock(1.07)), most=3000) for _ in range(40)]
    assert [e.changed for e in same].count(False) >= 39
    assert [e.changed for e in slower].count(True) >= 38
    assert sum(e.low <= 0.07 <= e.high for e in map(Evidence.estimate, slower)) >= 30


@pytest.mark.parametrize(("order", "verdict"), [(1, "regressed"), (-1, "improved")])
def test_a_mode_that_one_side_lacks_is_never_unchanged(order, verdict):
    rng = random.Random(4)
    slow = itertools.cycle([1, 1, 1.3, 1, 1])
    pairs = [(rng.gauss(1, 0.003), rng.gauss(1, 0.003) * next(slow))[::order] for _ in range(200)]
    found = [judge(pairs[:count], cases=8) for count in range(7, 200, 5)]
    assert {one.verdict for one in found} == {"undecided", verdict}
    assert found[-1].change == pytest.approx(0.06 * order, abs=0.01)
    assert "lie apart" in found[-1].note


def test_a_mode_that_shows_only_after_the_verdict_takes_it_back():
    rng = random.Random(5)
    slow = [1] * 10 + [1.3, 1, 1] * 7
    pairs = [(rng.gauss(1, 0.003), rng.gauss(1, 0.003) * factor) for factor in slow]
    assert judge(pairs[:10]).verdict == "unchanged"
    assert judge(pairs).verdict != "unchanged"


def test_strays_on_both_sides_do_not_blow_up_a_change_below_the_threshold():
    rng = random.Random(7)

    def stray():
        return rng.gauss(1, 0.001) * (rng.uniform(1.3, 3) if rng.random() < 0.05 else 1)

    found = [until_decided(lambda: (stray(), 1.004 * stray())) for _ in range(300)]
    assert sum(e.changed is False for e in found) >= 297


def test_one_stray_launch_only_delays_unchanged():
    rng = random.Random(6)
    pairs = [(rng.gauss(1, 0.003), rng.gauss(1, 0.003)) for _ in range(20)]
    assert judge([(1, 2), *pairs]).verdict == "unchanged"


def test_recorded_noise_of_identical_builds_raises_few_alarms():
    record = SHARED / "noise/identical-builds.csv"
    if not record.exists():
        pytest.skip("needs the shared noise record")
    short = pd.read_csv(record).query("kind == 'short' and repetition == 0")
    cases = [list(times) for _, times in short.groupby("case").real_time_ns]
    rng = random.Random(2)

    def alarms(times, start):
        block = rng.sample(times[start : start + 14], 14)
        later = (rng.sample(times[at : at + 2], 2) for at in range(start + 14, len(times), 2))
        pairs = itertools.chain(zip(block[:7], block[7:], strict=True), later)
        return until_decided(lambda: next(pairs), most=300).changed is True

    assert sum(any(alarms(times, start) for times in cases) for start in range(0, 700, 7)) <= 2


@pytest.mark.parametrize("status", ["failed", "unavailable", "skipped"])
def test_a_problem_never_reads_as_unchanged_until_a_later_job_clears_it(status):
    ledger = Ledger({"time": RULE}, 1)
    good = Reading("x", "time", "s", 1.0, "lower")
    ledger.add(Row(1, 1, None, "candidate", Reading("x", "time", "s", None, "lower", status)))
    for pair in range(20):
        for side in SIDES:
            ledger.add(Row(1, 1, pair, side, good))
    assert ledger.judgements()[0].verdict == ("skipped" if status == "skipped" else "failed")
    ledger.add(Row(2, 1, None, "candidate", good))
    assert ledger.judgements()[0].verdict == "unchanged"
