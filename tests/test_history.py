"""Recording, the branch, import and export, steps, and the nightly run."""

import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BENCH, SAMPLES, Project, Repo, add_run, json_benchmark

from abreast.history import steps, timeline
from abreast.history.archive import Archive
from abreast.history.branch import Remote
from abreast.history.timeline import Aliases
from abreast.sources.repository import open_folder
from abreast.store import Store

FIXTURES = Path(__file__).with_name("fixtures")


def git_of(project):
    return open_folder(project.path, Store.open(str(project.store))).git


def read(project, folder, tip="HEAD", aliases=None, damaged=None):
    on_damage = pytest.fail if damaged is None else damaged.append
    return timeline.read(Archive(folder), git_of(project), tip, Aliases(aliases or {}), on_damage)


def values(seen):
    return {(line.key.case, line.key.hardware): line.values.tolist() for line in seen.lines}


def history(project, *args, **options):
    return project.run("abreast", "history", *args, **options)


def test_a_clean_commit_is_recorded_once_and_a_dirty_tree_never(project):
    old, new = project.two_commits()
    project.configure(history="kept")
    project.run("abreast", "measure", old, "--record")
    for _ in range(2):
        assert "Recorded in" in project.compare("--record").stdout
    project.write({"values": "a 99\nb 99"})
    assert "Not recorded" in project.compare("--record").stdout
    assert len([*(project.path / "kept/runs").iterdir()]) == 2
    seen = read(project, project.path / "kept")
    assert [commit.id for commit in seen.commits] == [old, new]
    assert [line.values.tolist() for line in seen.lines] == [[0.01, 0.02], [0.01, 0.01]]


def test_series_follow_first_parents_split_by_hardware_and_join_by_alias(project, tmp_path):
    first = project.commit({"n": "1"})
    project.git("checkout", "-b", "side")
    aside = project.commit({"m": "1"})
    project.git("checkout", "main")
    second = project.commit({"n": "2"})
    project.git("merge", "side")
    merge = project.git("rev-parse", "HEAD")
    for commit, case, value in (
        (merge, "c", 3),
        (aside, "a", 9),
        (second, "b", 2),
        (first, "a", 1),
    ):
        add_run(tmp_path, commit, {case: value}, time=1000 - value)
    for value in (5, 6, 70):
        add_run(tmp_path, first, {"a": value}, hardware="other")
    add_run(tmp_path, "f" * 40, {"a": 8})
    seen = read(project, tmp_path, aliases={"a": "b", "suite/b": "c"})
    assert values(seen) == {("c", "box"): [1, 2, 3], ("c", "other"): [6]}
    assert seen.elsewhere == 2


def test_a_shallow_clone_places_what_it_lacks_by_date(project, tmp_path):
    for n in range(3):
        add_run(tmp_path, project.commit({"n": str(n)}), {"a": n}, time=n)
    clone = Project(tmp_path / "clone")
    clone.git("pull", "--depth=1", f"file://{project.path}", "main")
    assert values(read(clone, tmp_path)) == {("a", "box"): [0, 1, 2]}


def test_a_damaged_file_is_named_and_costs_only_itself(project):
    folder = project.folder / "h"
    for n in range(5):
        add_run(folder, project.commit({"n": str(n)}), {"a": n + 1})
    project.configure(history=str(folder))
    cut, empty, newer, resaved, _ = sorted(folder.glob("runs/*"))
    cut.write_text(cut.read_text()[:-30])
    empty.write_text("")
    newer.write_text('{"format": 2, "shape": "unknown"}')
    resaved.write_text(
        json.dumps(json.loads(resaved.read_text()), indent=2), "utf-8-sig", newline="\r\n"
    )
    done = history(project)
    assert done.stdout.startswith("2 commits, 1 series")
    assert all(f"{path} is damaged" in done.stderr for path in (cut, empty))
    assert f"{newer} was written by a newer Abreast" in done.stderr
    assert project.git("status", "--porcelain") == "?? config/"


def test_twelve_writers_push_to_one_branch_at_once_and_lose_nothing(project, tmp_path):
    commit = project.commit({"n": "1"})
    server = Repo(tmp_path / "server")
    server.commit({"CNAME": "kept"})
    server.git("branch", "pages")
    project.git("remote", "add", "origin", server.path)
    remote = Remote(git_of(project), "origin", "pages")

    def write(n):
        add_run(tmp_path / f"writer{n}", commit, {f"case{n}": n})
        Archive(tmp_path / f"writer{n}", remote).push()

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(write, range(12)))
    assert len(server.git("ls-tree", "-r", "pages").splitlines()) == 13
    project.configure(history={"branch": "pages"})
    assert "12 series" in history(project).stdout
    assert project.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    project.git("fsck")


def test_a_push_that_fails_loses_nothing_and_a_baseline_travels_by_the_branch(project, tmp_path):
    project.two_commits()
    server = tmp_path / "server"
    settings = {"history": {"branch": "numbers", "remote": str(server)}}
    project.configure(**settings)
    failed = project.run("abreast", "measure", "HEAD~1", "--save=old", "--record", status=2)
    assert "go with the next push" in failed.stderr
    assert "2 measured" in failed.stdout
    Repo(server)
    project.run("abreast", "measure", "--record")
    clone = Project(tmp_path / "clone")
    clone.git("pull", project.path, "main")
    clone.configure(**settings)
    clone.compare("old")
    assert clone.verdicts() == {"a": "regressed", "b": "unchanged"}
    assert history(clone).stdout.startswith("2 commits")


def test_runs_and_checks_of_format_1_open_whole(project):
    seen = read(project, FIXTURES / "history-1", tip=None)
    assert sorted(sorted(line.values.tolist()) for line in seen.lines) == [
        [0.01, 0.01],
        [0.01, 0.02],
    ]
    assert [found.verdict for line in seen.lines for *_, found in line.checks] == ["regressed"]


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the public samples")
@pytest.mark.parametrize("name", ["external-data.json", "upstream-several-tools.data.js"])
def test_github_action_benchmarks_history_goes_in_and_comes_out(project, name):
    def entries(path):
        data = json.loads(path.read_text().removeprefix("window.BENCHMARK_DATA = "))
        return {
            (
                suite,
                entry["commit"]["id"],
                entry["commit"]["url"],
                one["name"],
                one["unit"],
                one["value"],
            )
            for suite, own in data["entries"].items()
            for entry in own
            for one in entry["benches"]
        }

    project.commit({"n": "1"})
    sample = SAMPLES / "gha-history" / name
    history(project, "import", sample)
    assert "Imported 0 runs" in history(project, "import", sample).stdout
    history(project, "export", out := project.folder / name)
    assert out.read_text().startswith("window") == name.endswith(".js")
    assert entries(out) == entries(sample)
    assert not any("@" in path.read_text() for path in project.store.glob("history/*/runs/*"))


def test_an_export_can_be_imported_and_a_bad_entry_costs_only_itself(project):
    folder, out = project.folder / "h", project.folder / "data.js"
    for n in range(3):
        add_run(folder, project.commit({"n": str(n)}), {"a": (n + 1) / 1000})
    project.configure(history=str(folder))
    history(project, "export", out)
    shutil.rmtree(folder)
    out.write_text(
        out.read_text().replace('"value": 2000000.0', '"value": "n/a"') + ";", "utf-8-sig"
    )
    assert "entry 2 of 'suite' is malformed" in history(project, "import", out).stderr
    assert values(read(project, folder)) == {("a", "imported"): pytest.approx([0.001, 0.003])}
    out.write_text(out.read_text()[:200])
    assert "cut short" in history(project, "import", out, status=2).stderr


@given(st.integers(0, 1000), st.integers(10, 90), st.sampled_from([0.5, 0.9, 1.06, 3]))
def test_a_step_is_found_where_it_is_and_outliers_are_not(seed, at, factor):
    chance = random.Random(seed)
    series = np.array([chance.gauss(1, 0.005) * (2 if n % 17 == 3 else 1) for n in range(100)])
    assert steps.find(series) == []
    series[at:] *= factor
    [step] = steps.find(series)
    assert abs(step.at - at) <= 2
    assert step.change == pytest.approx(factor - 1, abs=0.03)


@given(st.lists(st.floats(-1e9, 1e9) | st.sampled_from([0, 1]), min_size=1, max_size=60))
def test_any_series_gives_steps_within_it(series):
    assert all(0 < step.at < len(series) for step in steps.suspects(np.array(series, float)))


def test_the_nightly_run_alerts_once_and_only_on_what_a_comparison_confirms(project):
    # Case b follows the machine's mood, whatever the commit.
    moody = '#!/bin/sh\n{ cat own; echo "b $(cat "$BUILD_LOG")"; } >"$1.v"\n'
    moody += 'VALUES="$1.v" ./plain.sh "$@"'
    project.commit({"bench.sh": moody, "plain.sh": BENCH, "own": "a 10\n"})
    project.configure(benchmarks={"suite": json_benchmark()})
    project.build_log.write_text("10")
    assert "2 measured" in project.snakemake("nightly").stdout
    project.commit({"side": "harmless"})
    culprit = project.commit({"own": "a 20\n"}, "Slow it down")
    project.build_log.write_text("15")
    shown = project.run("abreast", "nightly", "--fail-on-regression", status=1).stdout
    assert shown.count(": 2 measured") == 2
    assert (
        f"Confirmed slower at {culprit[:10]} Slow it down\n    +100%  cpu/suite/default/a\n"
        in shown
    )
    assert "default/b" not in shown
    launches = len(project.launches)
    again = project.run("abreast", "nightly", "main", "--fail-on-regression").stdout
    assert again.split("\n") == ["No commit is new.", "", "No new slowdown is confirmed.", ""]
    assert len(project.launches) == launches
    assert ", 1 step:" in history(project).stdout


def test_a_gate_fails_on_what_it_cannot_check_and_a_partly_measured_tip_is_tried_again(project):
    flaky = json_benchmark(command='test -e "$BUILD_LOG" && ./bench.sh ${output}')
    benchmarks = {"steady": json_benchmark(), "flaky": flaky}
    project.commit({"bench.sh": BENCH, "values": "a 10"})
    clone = Project(project.folder / "clone")
    for one in (project, clone):
        one.configure(history=str(project.folder / "h"), benchmarks=benchmarks)
        one.env["BUILD_LOG"] = str(project.build_log)
    project.run("abreast", "nightly", status=3)
    project.build_log.touch()
    assert ": 2 measured." in project.run("abreast", "nightly").stdout
    project.commit({"values": "a 30"})
    clone.git("pull", "--depth=1", f"file://{project.path}", "main")
    shown = clone.run("abreast", "nightly", "--fail-on-regression", status=4).stdout
    assert "2 steps could not be judged. This clone lacks" in shown


def test_the_history_neither_hides_edits_nor_replaces_a_page_nor_pushes_to_main(project):
    commit = project.commit({"bench.sh": BENCH, "docs/values": "a 10", "site/index.html": "mine"})
    add_run(project.path / "docs", commit, {"a": 1})
    benchmarks = {"suite": json_benchmark(env={"VALUES": "docs/values"})}
    project.configure(history="docs", benchmarks=benchmarks)
    assert "is some other page" in history(project, "--output=site", status=2).stderr
    history(project, "--output=docs")
    project.write({"docs/values": "a 20"})
    assert "with changes to docs/values)" in project.compare("HEAD").stdout
    project.configure(history={"branch": "main"})
    assert "holds your code" in project.compare("--record", status=2).stderr


def test_a_long_range_is_sampled_and_its_alert_points_to_bisect(project):
    first = project.commit({"bench.sh": BENCH, "values": "a 10"})
    last = [project.commit({"values": f"a {10 if n < 2 else 20}", "n": str(n)}) for n in range(4)][
        -1
    ]
    project.configure()
    shown = project.run("abreast", "nightly", f"{first}..main", "--most-commits=2").stdout
    assert "Taking 2 of 5 commits" in shown
    assert f"abreast bisect {first[:10]} {last[:10]}" in shown
