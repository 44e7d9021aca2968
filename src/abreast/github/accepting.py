"""The first job: decides whether an event starts a run, and of what. It runs nobody's code."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from abreast.config.github import USUAL_COMMAND
from abreast.errors import InputError
from abreast.github import commands, posting, reply, runner
from abreast.github.client import ApiError, Client, Thread
from abreast.github.commands import Command
from abreast.github.events import Event, Pull, User
from abreast.github.pinning import seen_commit
from abreast.github.request import Request
from abreast.github.rules import Rules


@dataclass(frozen=True)
class _Asking:
    pull: Pull
    user: User
    time: datetime
    lines: list[str]
    label: str | None = None


class Gate:
    def __init__(self, configfile: str, name: str) -> None:
        path = Path(configfile)
        if path.is_absolute() or ".." in path.parts:
            raise InputError(f"{path} is outside the repository. Name the config from its root.")
        self._configfile, self._name, self._client = str(path), name, Client()

    def accept(self) -> None:
        kind = runner.variable("GITHUB_EVENT_NAME")
        event = Event.read(Path(runner.variable("GITHUB_EVENT_PATH")))
        if kind in ("schedule", "workflow_dispatch"):
            self._start(self._nightly())
        elif kind == "push" and not event.deleted:
            self._start(self._of_push(event))
        elif not (asking := self._asking(kind, event)) or not self._answer(asking):
            runner.add_to_summary("This event asks for no benchmarks.")

    def _asking(self, kind: str, event: Event) -> _Asking | None:
        comment, issue, pull = event.comment, event.issue, event.pull_request
        if (kind, event.action) == ("issue_comment", "created") and comment and issue:
            lines = commands.slash_lines(comment.body)
            if lines and issue.pull_request and comment.user and not comment.user.is_bot:
                pull = self._client.pull(issue.number)
                return _Asking(pull, comment.user, comment.created_at, lines)
        is_label = kind in ("pull_request_target", "pull_request") and event.action == "labeled"
        if is_label and pull and event.label and event.sender:
            return _Asking(pull, event.sender, pull.updated_at, [], event.label.name)
        return None

    def _answer(self, asking: _Asking) -> bool:
        """Tells whether it was meant for us."""
        client, pull = self._client, asking.pull
        rules = self._rules_at(client.tip(pull.base.ref))
        triggers = rules.triggers
        lines = commands.meant_for_us(asking.lines, triggers.all_commands)
        if not lines and (asking.label or "").casefold() != triggers.label.casefold():
            return False
        try:
            if not client.may_write(asking.user.login):
                raise InputError("Only someone with write permission can start a run. Ask one.")
            request = self._of_pull(asking, lines, rules)
        except InputError as error:
            text = reply.refusal(str(error), list(triggers.all_commands), self._name)
            runner.add_to_summary(text)
            with posting.Poster(client, self._name) as poster:
                poster.say(Thread.of_pull(pull.number), lambda _: text)
                poster.remove_label(pull.number, asking.label)
            if isinstance(error, ApiError):
                raise
        else:
            self._start(request)
        return True

    def _of_pull(self, asking: _Asking, lines: list[str], rules: Rules) -> Request:
        pull, github = asking.pull, rules.config.github
        command = commands.parse(lines, github.all_commands) if lines else Command(USUAL_COMMAND)
        if pull.state != "open":
            raise InputError("This pull request is closed. Reopen it first.")
        # A label's event names the head, and on the project's own branch none is a stranger's.
        is_certain = asking.label and pull.is_trusted
        login = asking.user.login
        head = pull.head.sha if is_certain else seen_commit(self._client, pull, login, asking.time)
        # On the runner, HEAD is the target branch.
        compared = re.sub(r"^(git:)?(HEAD|@)(?=$|[~^])", head, command.compare or "")
        return rules.request(
            command,
            asked=lines[0] if lines else f"label {asking.label}",
            candidate=head,
            baseline=compared or self._client.merge_base(rules.commit, head),
            basis="" if compared else f"merge base with {pull.base.ref}",
            is_superseded=head != pull.head.sha,
            is_trusted=pull.is_trusted,
            pull=pull.number,
            label=asking.label,
            save=command.save,
            # Asking again means measuring again, and the config's own wishes are for branches.
            settings=["fresh=true", "record=false", f"save={command.save or ''}"],
            comment="always" if lines else github.comment,
        )

    def _of_push(self, event: Event) -> Request:
        commit = runner.variable("GITHUB_SHA")
        main = event.repository.default_branch if event.repository else ""
        baseline, basis = f"{commit}^", "its parent"
        if not (is_main := event.ref == f"refs/heads/{main}"):
            if (fork := self._client.merge_base(self._client.tip(main), commit)) != commit:
                baseline, basis = fork, f"merge base with {main}"
        elif not (event.created or event.forced):
            baseline, basis = event.before, "before the push"
        return self._rules_at(commit).request(
            asked=f"push to {event.ref.split('/', 2)[-1]}",
            candidate=commit,
            baseline=baseline,
            basis=basis,
            is_trusted=is_main or not (event.sender and event.sender.is_bot),
            settings=["record=true"] if is_main else ["record=false", "save="],
        )

    def _nightly(self) -> Request:
        commit = runner.variable("GITHUB_SHA")
        return self._rules_at(commit).request(asked="nightly run", candidate=commit, baseline=None)

    def _rules_at(self, commit: str) -> Rules:
        return Rules(self._client, self._configfile, commit, self._name)

    def _start(self, request: Request) -> None:
        runner.set_output("request", request.encode())
        waiting = reply.Reply(request, job="running")
        runner.add_to_summary(f"Accepted, for the commit {request.candidate}.")
        with posting.Poster(self._client, self._name) as poster:
            if request.pull and request.comment == "always":
                poster.say(Thread.of_pull(request.pull), waiting.fitting)
            poster.set_status(request, "pending", waiting.answer)
