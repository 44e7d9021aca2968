"""The calls to GitHub's API."""

import base64
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from github import Auth, Github, GithubException, GithubRetry
from github.IssueComment import IssueComment
from github.PaginatedList import PaginatedList

from abreast.errors import InputError
from abreast.github import runner
from abreast.github.events import Pull, Push

_LONGEST_WAIT = 600
_CREATION_ATTEMPTS = 3
_LIMITED = (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)


class ApiError(InputError):
    def __init__(self, message: str, status: int | None) -> None:
        """`status` is None where no usable answer came."""
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Thread:
    """Where comments are listed and made, and where each is edited."""

    listing: str
    editing: str

    @staticmethod
    def of_pull(number: int) -> "Thread":
        return Thread(f"issues/{number}/comments", "issues/comments")

    @staticmethod
    def of_commit(commit: str) -> "Thread":
        return Thread(f"commits/{commit}/comments", "comments")


class _Retry(GithubRetry):
    def is_retry(self, method: str, status_code: int, has_retry_after: bool = False) -> bool:
        """A POST that failed may have made its comment all the same; a refused one has not."""
        method = "GET" if status_code in _LIMITED else method
        return super().is_retry(method, status_code, has_retry_after)


class Client:
    def __init__(self) -> None:
        retry = _Retry(
            total=5,
            backoff_factor=0.5,
            max_rate_limit_wait=_LONGEST_WAIT,
            status_forcelist=[HTTPStatus.TOO_MANY_REQUESTS, *range(500, 600)],
            allowed_methods={"GET", "PATCH", "DELETE"},
        )
        self._root = f"/repos/{runner.repository()}"
        self._requester = Github(
            base_url=runner.variable("GITHUB_API_URL"),
            auth=Auth.Token(runner.variable("GITHUB_TOKEN")),
            retry=retry,
            per_page=100,
            # A job makes a handful of calls, far below what needs pacing.
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester

    def may_write(self, login: str) -> bool:
        with _unless_missing():
            answer = self._call("GET", f"collaborators/{quote(login, safe='')}/permission")
            return answer["permission"] in ("admin", "write")
        return False

    def pull(self, number: int) -> Pull:
        return Pull.model_validate(self._call("GET", f"pulls/{number}"))

    def tip(self, branch: str) -> str:
        return str(self._call("GET", f"git/ref/heads/{quote(branch)}")["object"]["sha"])

    def merge_base(self, one: str, other: str) -> str:
        answer = self._call("GET", f"compare/{one}...{other}", query={"per_page": 1})
        return str(answer["merge_base_commit"]["sha"])

    def file(self, path: str, commit: str) -> bytes | None:
        with _unless_missing():
            answer = self._call("GET", f"contents/{quote(path)}", query={"ref": commit})
            if not isinstance(answer, dict) or answer.get("encoding") != "base64":
                raise InputError(f"{path} is no file of at most 1 MB. Name the config.")
            return base64.b64decode(answer["content"])
        return None

    def pushes(self, repository: str, branch: str) -> list[Push]:
        """The latest, newest first; none if the repository is closed to us."""
        query = {"ref": f"refs/heads/{branch}", "per_page": 100}
        with _unless_missing(HTTPStatus.FORBIDDEN):
            answer = self._call("GET", f"/repos/{repository}/activity", query=query)
            return [Push.model_validate(push) for push in answer]
        return []

    def remove_label(self, pull: int, label: str) -> None:
        with _unless_missing():
            self._call("DELETE", f"issues/{pull}/labels/{quote(label, safe='')}")

    def set_status(self, commit: str, context: str, state: str, description: str) -> None:
        body = {"context": context, "state": state, "description": description[:140]}
        body["target_url"] = runner.run_url()
        for last_chance in _attempts():
            with _unless_passing(last_chance):
                self._call("POST", f"statuses/{commit}", body=body)
                return

    def say(self, thread: Thread, marker: str, text: str) -> None:
        """Edits our comment that starts with `marker`, or makes it."""
        body = {"body": f"{marker}\n{text}"}
        for last_chance in _attempts():
            if (known := self._own_comment(thread, marker)) is not None:
                with _unless_missing():
                    self._call("PATCH", f"{thread.editing}/{known}", body=body)
                    return
            with _unless_passing(last_chance):
                self._call("POST", thread.listing, body=body)
                return

    def _own_comment(self, thread: Thread, marker: str) -> int | None:
        """Anyone can type the marker, and would then be able to edit the verdict."""
        with _explaining("GET", thread.listing):
            url = f"{self._root}/{thread.listing}"
            for comment in PaginatedList(IssueComment, self._requester, url):
                user = comment.user if comment.body.startswith(marker) else None
                if user and (user.type == "Bot" or user.login == self._login):
                    return comment.id
        return None

    @cached_property
    def _login(self) -> str | None:
        """An app's token, such as a workflow's own, has none."""
        with _unless_missing(HTTPStatus.FORBIDDEN):
            return str(self._call("GET", "/user")["login"])
        return None

    def _call(
        self, verb: str, path: str, *, query: dict[str, Any] | None = None, body: object = None
    ) -> Any:
        url = path if path.startswith("/") else f"{self._root}/{path}"
        with _explaining(verb, path):
            return self._requester.requestJsonAndCheck(verb, url, query, input=body)[1]


def _attempts() -> Iterator[bool]:
    for number in range(_CREATION_ATTEMPTS):
        time.sleep(number)
        yield number == _CREATION_ATTEMPTS - 1


@contextmanager
def _unless_passing(last_chance: bool) -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if last_chance or (error.status or 500) < 500:
            raise


@contextmanager
def _unless_missing(*further: HTTPStatus) -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.status not in (HTTPStatus.NOT_FOUND, *further):
            raise


@contextmanager
def _explaining(verb: str, path: str) -> Iterator[None]:
    try:
        yield
    except GithubException as error:
        said = error.data.get("message", "") if isinstance(error.data, dict) else ""
        lacks_right = error.status in (401, 403, 404) and "rate limit" not in said.lower()
        advice = "Check the workflow's 'permissions'" if lacks_right else "Run the job again"
        message = f"GitHub answered {verb} {path} with {error.status}: {said}. {advice}."
        raise ApiError(message, error.status) from None
    except OSError as error:
        message = f"GitHub did not take {verb} {path}: {error}. Run the job again."
        raise ApiError(message, None) from None
