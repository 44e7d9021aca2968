"""The real client against a GitHub that misbehaves."""

import os
import time

import pytest
from actions import PULL, person
from hub import BOT
from replies import outcome_of

from abreast.errors import ExitStatus, InputError
from abreast.github.posting import post


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(time, "sleep", (asked := []).append)
    return asked


@pytest.fixture
def ask(actions, waits):
    def ask(cases=(("a", "regressed"),), **config):
        actions.configure(**config)
        actions.open_pull()
        request = actions.label().accept()
        outcome_of(cases).keep(actions.folder)
        return lambda job="success": actions.call(post, request, job, actions.folder)

    return ask


def test_the_reply_is_found_among_many_and_not_mistaken(ask, actions, hub):
    for number in range(230):
        hub.add_comment(str(PULL), f"Comment {number}", person("someone"))
    finish = ask()
    [own] = [one for one in hub.comments if one["user"] == BOT]
    forged = hub.add_comment(str(PULL), waiting := own["body"], person("stranger"))
    hub.comments.insert(0, hub.comments.pop())
    assert finish() == ExitStatus.COMPARED
    assert (forged["body"], hub.replies) == (waiting, [own["body"]])
    assert "Slower" in own["body"]
    assert not hub.labels


@pytest.mark.parametrize("while_editing", [False, True])
def test_a_deleted_reply_is_made_again(ask, hub, while_editing):
    finish = ask()
    if while_editing:
        hub.fail("PATCH .*", 404, "Not Found")
    else:
        hub.comments.clear()
    finish()
    assert "Slower" in hub.replies[-1]


@pytest.mark.parametrize("call", ["PATCH .*", "POST .*", "GET .*/comments"])
@pytest.mark.parametrize(
    ("status", "message", "headers", "wait"),
    [
        (429, "Too many requests", {"retry-after": "17"}, 17),
        (403, "You have exceeded a secondary rate limit", {"retry-after": "17"}, 17),
        (403, "You have exceeded a secondary rate limit", {}, 60),
        (502, "Bad gateway", {}, 1),
    ],
)
def test_it_waits_and_tries_again(ask, hub, waits, call, status, message, headers, wait):
    finish = ask()
    hub.comments[:] = [] if call.startswith("POST") else hub.comments
    hub.fail(call, status, message, headers, times=2)
    finish()
    assert ["Slower" in reply for reply in hub.replies] == [True]
    assert max(waits) >= wait


def test_an_error_after_the_comment_was_made_makes_no_second_one(ask, hub):
    hub.fail("POST .*/comments", 504, "Timed out", has_effect=True)
    ask()
    assert len(hub.replies) == 1


def test_a_lower_limit_gets_a_shorter_comment(ask, hub):
    finish = ask([(f"case {number}", "regressed") for number in range(2000)])
    hub.most_characters = 20_000
    finish()
    assert "Cut to fit" in hub.replies[0]


@pytest.mark.parametrize(("status", "advice"), [(403, "'permissions'"), (500, "job again")])
def test_a_failure_to_post_loses_nothing(ask, actions, hub, status, advice):
    hub.fail("POST .*/comments", status, "No", times=6)
    finish = ask(fail_on_regression="true")
    with pytest.raises(InputError, match="Slower: 1 regressed"):
        finish()
    assert "Slower: 1 regressed" in actions.summary
    assert advice in actions.summary
    assert (hub.replies, hub.labels, len(hub.statuses)) == ([], set(), 2)
    hub.calm()
    finish()
    assert "Slower" in hub.replies[0]


def test_two_runs_at_once_keep_their_own_replies(actions, hub):
    actions.configure()
    actions.open_pull()
    runs = []
    for verdict in ("regressed", "improved"):
        request = actions.label().job("accept")
        outcome_of([("a", verdict)]).keep(folder := actions.temp / verdict)
        runs.append((request, folder, os.environ | actions.variables))
    for process in [actions.start_post(*run) for run in runs]:
        assert process.wait(60) == 0
    assert [reply.splitlines()[1].split()[1] for reply in hub.replies] == ["Slower:", "Faster:"]


@pytest.mark.parametrize(("job", "words"), [("failure", "failed"), ("cancelled", "was cancelled")])
def test_a_job_that_ended_early_says_so(ask, actions, hub, job, words):
    finish = ask(fail_on_regression="true")
    if job == "failure":  # Otherwise it is an earlier attempt's.
        (actions.folder / "outcome.json").unlink()
    assert finish(job) == ExitStatus.FAILED
    assert f"No verdict: the job {words}." in hub.replies[0]
    assert f"No verdict: the job {words}." in actions.summary
    assert (hub.statuses[-1]["state"], hub.labels) == ("error", set())


@pytest.mark.parametrize(("verdict", "replies"), [("unchanged", 0), ("regressed", 1)])
def test_it_can_comment_only_on_an_alert(ask, hub, verdict, replies):
    finish = ask([("a", verdict)], github={"comment": "alert"})
    assert not hub.replies
    finish()
    assert (len(hub.replies), hub.statuses) == (replies, [])
