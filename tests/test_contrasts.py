"""One variant or platform against another, at a single revision."""

import pytest
from support import BENCH, json_benchmark

VARIANTS = {
    "lists": {"batched": {"env": {"VALUES": "slow"}}, "immediate": {"env": {"VALUES": "fast"}}},
    "queue": {"in": {"args": ["in"]}, "out": {"args": ["out"]}},
}
LISTS = ("--baseline-variant", "batched", "--candidate-variant", "immediate")


@pytest.fixture
def project(project):
    project.commit({"bench.sh": BENCH, "slow": "a 40\n", "fast": "a 10\n", "side": "old"})
    project.commit({"slow": "a 20\n", "side": "new"})
    return project


def test_two_values_of_one_axis_meet_while_the_other_axes_stay_crossed(project):
    project.configure(benchmarks={"s": json_benchmark(variants=VARIANTS), "t": json_benchmark()})
    done = project.compare(*LISTS)
    assert {name: case["change"] for name, case in project.cases("variant").items()} == {
        "batched-vs-immediate,in": -0.5,
        "batched-vs-immediate,out": -0.5,
    }
    assert {tuple(launch) for launch in project.launches} == {("new", "in"), ("new", "out")}
    assert "baseline   variant batched at" in done.stdout
    assert project.comparison["contrast"]["candidate"] == {"variant": "immediate"}
    launches = len(project.launches)
    project.snakemake(
        "compare", "--config", "baseline_variant=batched", "candidate_variant=immediate"
    )
    assert len(project.launches) == launches


def test_one_revision_serves_both_sides_and_two_are_each_sides_own(project):
    sides = {"baseline": {"variant": "batched,in"}, "candidate": {"variant": "queue=out,batched"}}
    project.configure(benchmarks={"s": json_benchmark(variants=VARIANTS)}, **sides)
    project.compare("HEAD~1")
    assert project.verdicts("variant") == {"batched,in-vs-out": "unchanged"}
    assert {tuple(launch) for launch in project.launches} == {("old", "in"), ("old", "out")}
    project.compare("HEAD~1", "HEAD")
    assert project.cases()["a"]["change"] == -0.5


def test_each_platform_builds_and_runs_in_its_own_environment(project):
    project.configure(
        platforms={
            "gcc": {"env": {"SPEED": "fast", "MODE": "g"}},
            "clang": {"setup": "export SPEED=slow", "env": {"MODE": "c"}},
            "other": {"env": {"SPEED": "none"}},
        },
        builds={"b": {"shell": 'cp $SPEED values && echo $SPEED >>"$BUILD_LOG"'}},
        benchmarks={"s": json_benchmark(build="b")},
    )
    project.compare("--baseline-platform", "gcc", "--candidate-platform", "clang")
    assert project.verdicts("platform") == {"gcc-vs-clang": "regressed"}
    assert sorted(project.builds) == ["fast", "slow"]
    assert {mode for _, mode in project.launches} == {"g", "c"}
    project.compare("--baseline-platform", "clang", "--candidate-platform", "gcc")
    assert project.verdicts("platform") == {"clang-vs-gcc": "improved"}
    assert len(project.builds) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (LISTS[:2], "the candidate has no variant"),
        ((*LISTS[:3], "imediate"), "Did you mean 'immediate'?"),
        ((*LISTS[:3], "out"), "Name values of the same axes"),
        (("--baseline-platform", "cpu", "--candidate-platform", "cpus"), "Did you mean 'cpu'?"),
    ],
)
def test_a_contrast_that_cannot_be_made_is_explained(project, options, message):
    project.configure(benchmarks={"s": json_benchmark(variants=VARIANTS)})
    assert message in project.compare(*options, status=2).stderr
