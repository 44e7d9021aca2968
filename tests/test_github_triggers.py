"""What starts a run, and of which commits."""

import shlex

import pytest
from actions import PULL, person
from hub import BOT
from hypothesis import given
from hypothesis import strategies as st

from abreast.errors import InputError
from abreast.github import commands
from abreast.github.commands import Command

NAMES = ["run-benchmark", "benchmarks-level-zero"]


def understood(body):
    lines = commands.meant_for_us(commands.slash_lines(body), NAMES)
    return commands.parse(lines, NAMES) if lines else None


@pytest.mark.parametrize(
    "body",
    [
        "/run-benchmark --env A=1 --filter 'x y'",
        "Let us see.\r\n\r\n/run-benchmark --env A=1 --filter 'x y'\r\nThanks\r\n",
        '  /run-benchmark   --env=A=1\t--filter "x y"  ',
        "/Run-benchmark \u2014env A=1 \u2013filter \u201cx y\u201d",
        "\u200b/run-benchmark\u00a0--env\u00a0A=1 \u2014-Filter \u2018x y\u2019",
        "> /run-benchmark --env B=2\n\n/run-benchmark --env A=1 --filter `x y`",
        "/rebase\n/run-benchmark --env A=1 --filter 'x y'",
    ],
)
def test_a_command_works_as_people_type_it(body):
    assert understood(body) == Command("run-benchmark", {"A": "1"}, "x y")


@pytest.mark.parametrize(
    "body",
    [
        "> /run-benchmark",
        "> They wrote:\n/run-benchmark",
        "```\n/run-benchmark\n```",
        "~~~sh\r\n\r\n/run-benchmark\r\n",
        "Type this:\n\n    /run-benchmark",
        "`/run-benchmark`",
        "Type `this:\n/run-benchmark\n` please",
        '"/run-benchmark"',
        "<!--\n\n/run-benchmark\n\n-->",
        "<pre>\n\n/run-benchmark\n\n</pre>",
        "<blockquote>\n\n/run-benchmark\n\n</blockquote>",
        "- /run-benchmark",
        "You could try /run-benchmark",
        "/rebase",
        "/benchmarks/scan.cpp is the slow one",
        "",
    ],
)
def test_a_quoted_command_is_none(body):
    assert understood(body) is None


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("/run-benchmarks", "Did you mean '/run-benchmark'?"),
        ("/run-bnechmark", "Did you mean '/run-benchmark'?"),
        ("/bench", "/run-benchmark"),
        ("/run-benchmark --comapre x", "Did you mean '--compare'?"),
        ("/run-benchmark --save", "Write --save NAME"),
        ("/run-benchmark --save --env A=1", "Write --save NAME"),
        ("/run-benchmark --save ../x", "no name for a baseline"),
        ("/run-benchmark --env A", "Write --env NAME=VALUE"),
        ("/run-benchmark --env {A:1}=", "Write --env NAME=VALUE"),
        ("/run-benchmark --filter (", "not a regular expression"),
        ("/run-benchmark --filter 'a", "not closed"),
        ("/run-benchmark --filter a --filter b", "given twice"),
        ("/run-benchmark please", "line of their own"),
        ("/run-benchmark\n/benchmarks-level-zero", "a comment of its own"),
        ("/run-benchmark --filter " + "a" * 2000, "Shorten it"),
    ],
)
def test_a_mistyped_command_is_explained(body, advice):
    with pytest.raises(InputError) as error:
        understood(body)
    assert advice in str(error.value)


@given(st.dictionaries(st.from_regex(r"[A-Z]{1,3}", fullmatch=True), st.text(" !#$&()*;<>\\|a=-")))
def test_values_arrive_as_typed(env):
    words = " ".join(f"--env {shlex.quote(f'{name}={value}')}" for name, value in env.items())
    assert understood(f"/run-benchmark {words}").env == env


def test_the_baseline_is_the_merge_base_with_the_pull_requests_own_target(actions, project):
    actions.configure()
    project.git("switch", "--create", "release/1.x")
    github = {
        "commands": {"/benchmarks-level-zero": {"platform": "cpu", "env": {"A": "0", "B": "0"}}}
    }
    fork_point = actions.configure(github=github)
    # Its own config would let anyone choose what runs.
    head = actions.open_pull({"config/config.yaml": "nonsense"}, target="release/1.x")
    project.git("switch", "release/1.x")
    tip = project.commit({"later": ""})

    request = actions.comment("/benchmarks-level-zero --env A=1 --save baseline").accept()
    assert (request.baseline, request.candidate, request.config_commit) == (fork_point, head, tip)
    assert {"platform=cpu", "env=A=1", "env=B=0", "save=baseline"} <= set(request.settings)
    [reply] = actions.hub.replies
    assert all(text in reply for text in ("under way", "/actions/runs/1", fork_point, head))
    assert actions.comment("/run-benchmark --compare baseline").accept().baseline == "baseline"
    assert actions.comment("/run-benchmark --compare HEAD~1").accept().baseline == f"{head}~1"


def test_only_the_plain_question_sets_the_commits_status(actions):
    actions.configure(fail_on_regression="true")
    actions.open_pull()
    for options in ("", "--filter b", "--env A=1", "--compare v1"):
        actions.comment(f"/run-benchmark {options}").accept()
    assert [one["context"] for one in actions.hub.statuses] == ["abreast/benchmarks"]


def test_other_events_start_nothing_and_get_no_reply(actions):
    before = actions.configure()
    actions.open_pull()
    for occur in [
        lambda: actions.label("bug"),
        lambda: actions.label("benchmarks"),
        lambda: actions.label(action="unlabeled"),
        lambda: actions.label(action="synchronize"),
        lambda: actions.comment("Looks good"),
        lambda: actions.comment("/rebase"),
        lambda: actions.comment("> /run-benchmark"),
        lambda: actions.comment("/run-benchmark", action="edited"),
        lambda: actions.comment("/run-benchmark", on_pull=False),
        lambda: actions.comment("/run-benchmark", login=BOT["login"]),
        lambda: actions.push(before, "0" * 40, deleted=True),
        lambda: actions.occur("release", {}),
    ]:
        assert occur().accept() is None
        assert "no benchmarks" in actions.summary
    assert {call.split()[0] for call in actions.hub.calls} == {"GET"}


def test_only_someone_who_may_write_starts_a_run(actions, hub):
    actions.configure()
    actions.open_pull()
    assert actions.comment("/run-benchmark", "stranger").accept() is None
    assert actions.label(login="triager").accept() is None
    assert ["write permission" in reply for reply in hub.replies] == [True, True]
    assert not hub.labels
    hub.fail("GET .*/permission", 403, "Resource not accessible by integration")
    assert actions.comment("/run-benchmark").job("accept", status=2) == ""
    assert "'permissions'" in actions.summary
    assert actions.comment("/run-benchmark", "admin").accept()


def test_a_refusal_says_why(actions, hub):
    actions.configure()
    actions.open_pull()
    assert actions.comment("/run-benchmarks").accept() is None
    assert "Did you mean '/run-benchmark'?" in hub.replies[-1]
    hub.pulls[PULL]["state"] = "closed"
    assert actions.comment("/run-benchmark").accept() is None
    assert "closed" in hub.replies[-1]
    actions.configure(budgett="1m")
    assert actions.label("bug").accept() is None
    assert actions.label().accept() is None
    assert "config/config.yaml:5: budgett: unknown key" in hub.replies[-1]
    assert len(hub.replies) == 3


def test_it_runs_the_commit_that_was_seen(actions, project, hub):
    actions.configure()
    seen = actions.open_pull(fork=True)
    later = project.git("commit-tree", f"{seen}^{{tree}}", "-p", seen, "-m", "Backdated")
    record = hub.pushes["refs/heads/topic"]

    def started(time, login="contributor"):
        del record[:-1]
        actions.note_push(later, time, login)
        requests = [actions.comment("/run-benchmark").accept(), actions.label().accept()]
        [commit] = {request and request.candidate for request in requests}
        return commit

    assert started("2026-05-05T11:58:00Z") == later
    assert started("2026-05-05T11:59:50Z", "maintainer") == later
    assert started("2026-05-05T11:59:50Z") is None
    assert "ask again" in hub.replies[-1]
    assert started("2026-05-05T12:00:00Z") == seen
    assert started("2026-05-05T12:00:09Z") == seen
    assert "pushed to since" in hub.replies[-1]
    del record[0]  # It lags.
    assert actions.comment("/run-benchmark").accept() is None
    record.clear()  # A private fork's.
    assert actions.comment("/run-benchmark").accept() is None
    hub.pulls[PULL]["head"]["repo"]["pushed_at"] = "2026-05-05T11:00:00Z"
    assert actions.comment("/run-benchmark").accept().candidate == later


@pytest.mark.parametrize(
    ("facts", "is_trusted"),
    [({"author": person("maintainer")}, True), ({"fork": True}, False), ({"author": BOT}, False)],
)
def test_only_peoples_own_branches_are_trusted(actions, facts, is_trusted):
    actions.configure(save="release", record="true")
    actions.open_pull(**facts)
    request = actions.label().accept()
    assert request.is_trusted == is_trusted
    assert {"save=", "record=false"} <= set(request.settings)


def test_a_push_is_compared_with_what_it_replaced(actions, project):
    first, second, third = actions.configure(), *(project.commit({"f": n}) for n in "12")
    assert actions.push(first, third).accept().baseline == first
    assert actions.push("f" * 40, third, forced=True).accept().baseline == f"{third}^"
    project.git("switch", "--create", "topic", second)
    request = actions.push("0" * 40, project.commit({"g": ""}), "topic", created=True).accept()
    assert (request.baseline, "record=false" in request.settings) == (second, True)
