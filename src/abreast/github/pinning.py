"""Finds the commit that someone saw when they asked. A comment does not name it."""

from datetime import datetime, timedelta

from abreast.errors import InputError
from abreast.github.client import Client
from abreast.github.events import Pull

_TIME_TO_NOTICE = timedelta(seconds=60)


def seen_commit(client: Client, pull: Pull, login: str, asked_at: datetime) -> str:
    """By GitHub's record of pushes, since a commit's dates are whatever its author likes."""
    if not (repository := pull.head.repo):
        raise InputError("The pull request's repository is gone. Open a new one.")
    noticed_before = asked_at - _TIME_TO_NOTICE
    pushes = client.pushes(repository.full_name, pull.head.ref)
    # A private fork shows no record; there, no branch may have been pushed to.
    if not pushes and (repository.pushed_at or asked_at) < noticed_before:
        return pull.head.sha
    # The record can lag, and then does not tell when the head came.
    is_whole = any(push.after == pull.head.sha for push in pushes)
    if is_whole and (push := next((one for one in pushes if one.timestamp < asked_at), None)):
        is_known = pull.is_trusted or (push.actor and push.actor.login == login)
        if is_known or push.timestamp < noticed_before:
            return push.after
    raise InputError(
        "The branch may have changed at about the time of the asking. "
        "Look at its latest commit, and ask again in a minute."
    )
