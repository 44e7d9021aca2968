import math
import random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SHARED

from abreast.verdicts import sign_test
from abreast.verdicts.evidence import Evidence, Rule
from abreast.verdicts.ledger import Ledger
from abreast.verdicts.table import Reading, Row

RULE = Rule(threshold=0.01, resolution=0.05, alpha=0.05)


def judge(pairs, *, unit="s", direction="lower", cases=1):
    ledger = Ledger(RULE, cases)
    for number, values in enumerate(pairs):
        for side, value in zip(("baseline", "candidate"), values, strict=True):
            ledger.add(Row(1, 1, number, side, Reading("x", "value", unit, value, direction)))
    [judgement] = ledger.judgements()
    return judgement


def until_decided(draw, alpha, most=400):
    evidence = Evidence(Rule(0.01, 0.05, alpha))
    while not evidence.is_decided and len(evidence) < most:
        evidence.add(*draw())
    return evidence.estimate


def two_moded(rng):
    return math.exp(rng.gauss(0, 0.02)) * (1.4 if rng.random() < 0.25 else 1)


@pytest.mark.parametrize("alpha", [0.05, 0.001])
def test_the_exact_chance_of_ever_crossing_stays_below_alpha(alpha):
    surviving = [1.0]
    for pairs in range(1, 1500):
        surviving = [(a + b) / 2 for a, b in zip([0, *surviving], [*surviving, 0], strict=True)]
        for rank in range(sign_test.most_dissent(pairs, alpha) + 1):
            surviving[rank] = surviving[~rank] = 0
    assert alpha / 4 < 1 - sum(surviving) <= alpha


@pytest.mark.parametrize(
    ("pair", "direction", "verdict"),
    [
        ((10, 20), "lower", "regressed"),
        ((10, 20), "higher", "improved"),
        ((20, 10), "higher", "regressed"),
        ((-20, -10), "lower", "regressed"),
        ((10, 10), "lower", "unchanged"),
        ((10, 10.05), "lower", "unchanged"),
        ((10, 10.3), "lower", "regressed"),
        ((0, 0), "lower", "unchanged"),
        ((0, 3), "lower", "regressed"),
        ((3, 0), "lower", "improved"),
        ((10, 10), None, "unchanged"),
        ((10, 20), None, "undecided"),
    ],
)
def test_steady_values(pair, direction, verdict):
    assert judge([pair] * 10, direction=direction).verdict == verdict


def test_a_small_steady_change_is_never_unchanged_while_it_awaits_proof():
    verdicts = [judge([(10, 10.3)] * n, cases=1000).verdict for n in range(1, 25)]
    assert set(verdicts) == {"undecided", "regressed"}


def test_too_few_pairs_show_the_estimate_and_how_many_more_would_decide():
    judgement = judge([(10, 20)] * 3)
    assert (judgement.verdict, judgement.change, judgement.low) == ("undecided", 1, None)
    assert judge([(10, 20)] * (3 + judgement.more_pairs)).verdict == "regressed"
    assert judge([(10, 20)] * (2 + judgement.more_pairs)).verdict == "undecided"


@given(st.lists(st.tuples(*[st.sampled_from([0, -1, 1, 1.004, 1.03, 2, 1e9])] * 2), min_size=1))
def test_a_verdict_agrees_with_its_interval(pairs):
    found = judge(pairs * 4)
    if None not in (found.low, found.high):
        assert found.low <= found.change <= found.high
    if found.verdict == "unchanged":
        assert -0.05 < found.low <= found.high < 0.05
    if found.verdict == "regressed":
        assert found.low is None or found.low > 0
    if found.verdict == "improved":
        assert found.high is None or found.high < 0


def test_error_rates_on_two_moded_noise():
    rng = random.Random(1)
    same = [until_decided(lambda: (two_moded(rng), two_moded(rng)), 0.05 / 8) for _ in range(1600)]
    slower = [
        until_decided(lambda: (two_moded(rng), 1.05 * two_moded(rng)), 0.05 / 8) for _ in range(400)
    ]
    assert sum(e.changed is True for e in same) <= 10
    assert sum(e.changed is False for e in same) >= 0.95 * 1600
    assert sum(e.changed is True for e in slower) >= 0.97 * 400
    assert sum(e.low <= 0.05 <= e.high for e in slower) >= 0.95 * 400


def test_recorded_noise_of_identical_builds_raises_few_alarms():
    record = SHARED / "noise/identical-builds.csv"
    if not record.exists():
        pytest.skip("needs the shared noise record")
    short = pd.read_csv(record).query("kind == 'short' and repetition == 0")
    cases = [list(times) for _, times in short.groupby("case").real_time_ns]
    rng = random.Random(2)

    def alarms(times, start):
        pairs = (rng.sample(times[at : at + 2], 2) for at in range(start, len(times), 2))
        return until_decided(lambda: next(pairs), 0.05 / len(cases), most=300).changed is True

    assert sum(any(alarms(times, start) for times in cases) for start in range(0, 700, 7)) <= 5


@pytest.mark.parametrize("status", ["failed", "unavailable", "skipped"])
def test_a_problem_never_reads_as_unchanged_until_a_later_job_clears_it(status):
    ledger = Ledger(RULE, 1)
    good = Reading("x", "time", "s", 1.0, "lower")
    ledger.add(Row(1, 1, None, "candidate", Reading("x", "time", "s", None, "lower", status)))
    for pair in range(20):
        for side in ("baseline", "candidate"):
            ledger.add(Row(1, 1, pair, side, good))
    assert ledger.judgements()[0].verdict == ("skipped" if status == "skipped" else "failed")
    ledger.add(Row(2, 1, None, "candidate", good))
    assert ledger.judgements()[0].verdict == "unchanged"
