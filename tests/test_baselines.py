"""Saved baselines, and one revision alone."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BENCH, json_benchmark

from abreast.verdicts import apart
from abreast.verdicts.evidence import Rule
from abreast.verdicts.judgement import Judgement

FIXTURES = Path(__file__).with_name("fixtures")
SLOWER = {"a": "regressed", "b": "unchanged"}


def saved_files(project):
    return sorted(project.store.glob("history/*/baselines/*/*.json"))


def test_a_name_is_compared_with_first_and_saved_anew_afterwards(project):
    project.two_commits()
    project.configure()
    first = project.compare("best", "HEAD~1", "--save=best", "--fail-on-regression").stdout
    assert first.startswith("No comparison was made: 2 measured.")
    assert (project.cases()["a"]["candidate"], project.cases()["a"]["baseline"]) == (0.01, None)
    project.launch_log.unlink()
    project.snakemake("compare", "--config", "baseline=best", "save=best")
    assert project.verdicts() == SLOWER
    assert {launch[0] for launch in project.launches} == {"old", "new"}
    project.compare("best")
    assert {*project.verdicts().values()} == {"unchanged"}
    assert len(saved_files(project)) == 2


def test_a_name_is_never_guessed(project):
    project.two_commits()
    project.configure()
    project.run("abreast", "measure", "HEAD~1", "--save=main")
    assert "Write saved:main or git:main" in project.compare("main", status=2).stderr
    assert "Did you mean 'main'?" in project.compare("mian", status=2).stderr
    assert "no name for a baseline" in project.compare("--save=../x", status=2).stderr
    for name, verdict in (("saved:main", "regressed"), ("git:main", "unchanged")):
        project.compare(name)
        assert project.verdicts()["a"] == verdict
    missing = project.compare("saved:other", "--fail-on-regression", status=4).stdout
    assert "nothing is saved as other" in missing
    assert "20.0 ms" in missing


def test_a_baseline_keeps_its_own_env_but_not_a_secrets_value(project):
    project.commit({"bench.sh": BENCH, "values": "a 10", "slow": "a 30"})
    project.configure()
    secret = "--env=API_TOKEN=hunter2hunter2"
    project.run("abreast", "measure", "--save=plain", "--env=MODE=kept", secret)
    project.run("abreast", "measure", "--save=wrapped", "--env=FLAGS=-t=hunter2hunter2", secret)
    assert not any("hunter2" in path.read_text() for path in saved_files(project))
    assert "hunter2" not in (project.latest / "report.html").read_text()
    project.git("remote", "add", "origin", "https://example.invalid/lab/lib")
    assert "saved with API_TOKEN" in project.compare("plain", status=2).stderr
    project.launch_log.unlink()
    shown = project.compare("plain", "--env=VALUES=slow", secret).stdout
    assert project.cases()["a"]["change"] == pytest.approx(2)
    assert (
        "baseline: MODE=kept API_TOKEN=*** (as set now); candidate: VALUES=slow API_TOKEN=***"
        in shown
    )
    assert sum(launch == ["kept"] for launch in project.launches) == len(project.launches) / 2


def test_uncommitted_files_of_a_vanished_branch_are_built_again(project):
    project.commit({"bench.sh": BENCH, "values": "a 20\nb 10"})
    project.configure()
    project.git("checkout", "-b", "try")
    gone = project.commit({"values": "a 10\nb 10"})
    project.write({"side": "edited"})
    project.run("abreast", "measure", "--save=try-1")
    (project.path / "side").unlink()
    for words in ("checkout main", "branch -D try", "reflog expire --expire=now --all"):
        project.git(*words.split())
    project.git("gc", "--prune=now")
    assert gone not in project.git("cat-file", "--batch-all-objects", "--batch-check")
    shutil.rmtree(project.store / "builds")
    project.launch_log.unlink()
    project.compare("try-1")
    assert project.verdicts() == SLOWER
    assert ["edited"] in project.launches


def test_a_baseline_that_no_longer_builds_serves_by_its_numbers_but_not_across_machines(project):
    project.two_commits("a 10\nb 10\nc 10\ngone 1", "a 20\nb 10\nc 10.7\nnew 1")
    build = '[ "$(cat side)" = new ] || [ ! -e "$BUILD_LOG" ]'
    project.configure(
        builds={"lib": {"shell": build}}, benchmarks={"suite": json_benchmark(build="lib")}
    )
    project.run("abreast", "measure", "HEAD~1", "--save=old")
    project.build_log.touch()
    shutil.rmtree(project.store / "builds")
    shown = project.compare("old", "--fail-on-regression", status=1).stdout
    assert project.verdicts() == SLOWER | {"c": "undecided", "gone": "removed", "new": "added"}
    assert "no longer builds, so its stored numbers are used" in shown

    [file] = saved_files(project)
    file.write_text(file.read_text().replace('"hardware":"', '"hardware":"Abacus, '))
    shown = project.compare("old", "--fail-on-regression").stdout
    assert "Its stored numbers are from Abacus" in shown
    assert (project.verdicts()["a"], project.cases()["a"]["change"]) == ("measured", 1)


def test_a_failing_candidate_does_not_replace_a_baseline(project):
    project.two_commits(after="a 20\nb nan")
    project.configure()
    assert "Not saved as best" in project.compare("--save=best", status=3).stdout
    assert not saved_files(project)


def test_a_baseline_of_format_1_opens_whole(project):
    project.two_commits()
    project.configure(history=str(shutil.copytree(FIXTURES / "history-1", project.folder / "h")))
    assert "files are not here" in project.compare("release").stdout
    assert (project.cases()["a"]["baseline"], project.cases()["a"]["change"]) == (0.01, 1)


@given(
    st.lists(st.floats(0.5, 2), min_size=5, max_size=20),
    st.floats(0.9, 1.1),
    st.sampled_from(["lower", "higher"]),
)
def test_a_tenth_of_drift_between_runs_is_never_a_change(values, drift, direction):
    plain = Judgement("a", "time", "s", direction, "measured")
    found = apart.judge(plain, values, [value * drift for value in values], Rule(0.01, 0.05, 0.05))
    assert found.verdict in ("unchanged", "undecided")
