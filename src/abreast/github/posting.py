"""The last job: tells GitHub what came of a request. It runs nobody's code."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Self

from abreast.errors import ExitStatus, InputError
from abreast.files import digest
from abreast.github import credentials, outcome, runner
from abreast.github.client import ApiError, Client, Thread
from abreast.github.outcome import Outcome
from abreast.github.reply import Job, Reply
from abreast.github.request import Request
from abreast.history import branch
from abreast.reports import markdown
from abreast.sources.repository import mirror
from abreast.store import Store

MOST_COMMENT_BYTES = 65_536
_STATES = {
    ExitStatus.COMPARED: "success",
    ExitStatus.REGRESSED: "failure",
    ExitStatus.UNDECIDED: "failure",
}


class Poster:
    """One thing that cannot be posted keeps nothing else from it. The job's summary tells of it."""

    def __init__(self, client: Client, name: str) -> None:
        self._client = client
        self._marker = f"<!-- abreast {digest(runner.run_url(), name)} -->"
        self.troubles: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for trouble in self.troubles:
            print(trouble)
            runner.add_to_summary(f"**Not posted:**\n\n{markdown.fenced([trouble[:2000]])}\n")

    @contextmanager
    def trying(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.troubles.append(str(error))

    def say(self, thread: Thread, fitting: Callable[[int], str]) -> None:
        room = MOST_COMMENT_BYTES - len(self._marker) - 1
        with self.trying():
            try:
                self._client.say(thread, self._marker, fitting(room))
            except ApiError as error:
                # The limit is not documented, and a server of one's own may have another.
                if error.status != HTTPStatus.UNPROCESSABLE_ENTITY:
                    raise
                self._client.say(thread, self._marker, fitting(room // 4))

    def set_status(self, request: Request, state: str, description: str) -> None:
        if request.status_name:
            with self.trying():
                self._client.set_status(request.candidate, request.status_name, state, description)

    def remove_label(self, pull: int | None, label: str | None) -> None:
        if pull and label:
            with self.trying():
                self._client.remove_label(pull, label)


def post(request: Request, job: Job, folder: Path) -> ExitStatus:
    reply = Reply.checked(request, job, Outcome.load(folder))
    # Otherwise the measuring job has written the whole of it.
    runner.add_to_summary(
        reply.answer if reply.outcome else reply.fitting(runner.MOST_SUMMARY_BYTES)
    )
    print(reply.answer)
    with Poster(Client(), request.name) as poster:
        if request.comment == "always" or (request.comment == "alert" and reply.is_alert):
            thread = (
                Thread.of_pull(request.pull)
                if request.pull
                else Thread.of_commit(request.candidate)
            )
            poster.say(thread, reply.fitting)
        poster.set_status(request, _STATES.get(reply.status, "error"), reply.answer)
        poster.remove_label(request.pull, request.label)
        if request.is_trusted and request.history_branch and (folder / outcome.HISTORY).is_dir():
            with poster.trying():
                _push_history(folder.resolve() / outcome.HISTORY, request.history_branch)
    if poster.troubles:
        raise InputError(f"{reply.answer} Not all of it was posted: {poster.troubles[0]}")
    return reply.status


def _push_history(folder: Path, name: str) -> None:
    credentials.lend_to_git()
    with tempfile.TemporaryDirectory(prefix="abreast-") as scratch:
        url = runner.repository_url()
        branch.push(folder, branch.Remote(mirror(url, Store.open(scratch)).git, url, name))
