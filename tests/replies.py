"""Made-up outcomes, for the tests of what is said about them."""

from abreast.github.outcome import Outcome, Setup
from abreast.results.comparison import CaseResult, Comparison, ResultSummary, worst_first
from abreast.sources.sides import Revision

CHANGES = {"regressed": 0.5, "improved": -0.2, "unchanged": 0.001, "undecided": 0.03}


def outcome_of(cases, variants=("default",), text="output", **case_facts):
    """`cases` are names and verdicts; later ones change more. `text` goes wherever it can."""
    places = [{"platform": "cpu", "benchmark": "suite", "variant": name} for name in variants]
    usual = {"axes": {}, "metric": "time", "unit": "s", "direction": "lower", "baseline": 1e-3}
    usual |= {"low": -0.5, "high": 0.9, "pairs": 7, "more_pairs": None, "note": ""}
    rows = [
        CaseResult(
            **usual | place | {"case": name, "verdict": verdict} | _numbers(verdict, n) | case_facts
        )
        for place in places
        for n, (name, verdict) in enumerate(cases)
    ]
    comparison = Comparison(
        id="a-vs-b",
        baseline=Revision("a" * 40, "a" * 40, "Before", dirty=False),
        candidate=Revision("b" * 40, "b" * 40, text, dirty=False),
        filter=None,
        env={"X": text},
        measuring_seconds=1,
        launches=14,
        cases=worst_first(rows),
        results=[ResultSummary(**p, threshold=0.01, resolution=0.05, case_count=1) for p in places],
        remarks=[text],
    )
    setups = [Setup(**place, env={text: text}, command=text, output=text) for place in places]
    return Outcome(status=0, comparison=comparison, setups=setups)


def _numbers(verdict, number):
    change = CHANGES.get(verdict) and CHANGES[verdict] * (1 + number / 10_000)
    return {"change": change, "candidate": change and 1e-3 * (1 + change)}
