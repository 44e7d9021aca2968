import clusters
from hypothesis import given
from hypothesis import strategies as st
from support import BENCH, json_benchmark

from abreast.sweeps import search

BUILD = 'echo "$(cat side)" >>"$BUILD_LOG"; [ "$(cat state)" != broken ]'


def line_of_commits(project, *states):
    """Each state is a value of case a, or `broken`."""
    project.configure(
        builds={"lib": {"shell": BUILD}},
        benchmarks={
            "suite": json_benchmark(build="lib"),
            "other": json_benchmark(env={"MODE": "x", "VALUES": "flat"}),
        },
    )
    files = {"bench.sh": BENCH, "flat": "c 1"}
    return [
        project.commit(
            {**files, "values": f"a {s}\nb 5", "state": str(s), "side": f"c{n}"}, f"c{n}"
        )
        for n, s in enumerate(states)
    ]


def bisect(project, *args, **options):
    return project.run("abreast", "bisect", *args, **options).stdout


@given(st.data(), st.integers(1, 100), st.integers(1, 4))
def test_the_search_ends_on_the_culprit_or_on_the_least_range_around_it(data, last, width):
    culprit = data.draw(st.integers(1, last))
    broken = data.draw(st.sets(st.integers(1, last), max_size=10)) - {last}
    asked = []

    def judge(pairs):
        asked.extend(pairs)
        return [None if b in broken else a < culprit <= b for a, b in pairs]

    found = search.narrow(last, judge, width)
    assert found.good < culprit <= found.bad
    assert found.is_confirmed
    assert {*found.untold} <= broken
    assert len(asked) <= width * last.bit_length() + 1 + len(broken)


def test_a_slow_creep_is_pinned_on_no_commit():
    found = search.narrow(64, lambda pairs: [b - a > 32 for a, b in pairs])
    assert not found.is_confirmed


def test_it_names_the_commit_past_a_broken_one_and_measures_only_that_benchmark(project):
    commits = line_of_commits(project, 100, 100, "broken", 100, 104)
    shown = bisect(project, commits[0], "main")
    assert f"First slow commit: {commits[4]} c4\n  +4.0%" in shown
    assert "c2: skipped (build failed" in shown
    assert sorted(project.builds) == ["c0", "c2", "c3", "c4"]
    assert {side for side, *mode in project.launches if mode} == {"c0", "c4"}


def test_it_gives_a_range_where_it_cannot_tell_and_refuses_what_is_no_slowdown(project):
    commits = line_of_commits(project, 100, "broken", 200, 200)
    shown = bisect(project, commits[0], commits[2], "--benchmark=suite", status=4)
    assert shown.endswith(
        f"only the last could be judged:\n  {commits[1][:10]} c1\n  {commits[2][:10]} c2\n"
    )
    assert "Nothing to bisect. No change" in bisect(project, *commits[2:], status=4)
    backwards = project.run("abreast", "bisect", commits[2], commits[0], status=2)
    assert "must be an ancestor" in backwards.stderr


def test_its_comparisons_leave_the_files_that_the_config_names_alone(project):
    good, bad = project.two_commits()
    project.configure(markdown="a.md", html="a.html", export={"json": "a.json", "go:baseline": "a"})
    project.write({"a.md": "of the last comparison"})
    assert f"First slow commit: {bad}" in bisect(project, good, bad)
    assert {path.name: path.read_text() for path in project.path.glob("a*")} == {
        "a.md": "of the last comparison"
    }


def test_a_branch_that_forked_before_a_gain_is_not_blamed_for_lacking_it(project):
    line_of_commits(project, 200)
    project.configure()
    project.git("checkout", "-b", "feature")
    for n in range(2):
        project.commit({"README": str(n)})
    project.git("checkout", "main")
    good = project.commit({"values": "a 100\nb 5"})
    project.git("checkout", "feature")
    project.git("merge", "main")
    culprit = project.commit({"values": "a 150\nb 5"})
    assert f"First slow commit: {culprit}" in bisect(project, good, "feature")


def test_it_follows_a_merge_into_its_branch_on_slurm(project):
    [root] = line_of_commits(project, 100)
    project.git("checkout", "-b", "feature")
    culprit = project.commit({"values": "a 150\nb 5"})
    project.commit({"later": ""})
    project.git("checkout", "main")
    project.git("merge", "--no-ff", "feature")
    project.configure()
    with clusters.started() as cluster:
        shown = bisect(project, root, "main", *clusters.PROFILE, env=cluster.env)
        assert len(cluster.jobs(project)) == 3
    assert "It came with the merge" in shown
    assert f"First slow commit: {culprit}" in shown
