"""The `github` section of a config."""

import re
from typing import Literal

from pydantic import Field, field_validator

from abreast.settings.values import Name, Pattern, Section, Variables, Words, problem_at

USUAL_COMMAND = "run-benchmark"


class CommentCommand(Section):
    platform: Words = Field(default=[], description="Only these platforms.")
    benchmark: Words = Field(default=[], description="Only these benchmarks.")
    variant: Words = Field(default=[], description="Only these variants.")
    filter: Pattern | None = Field(default=None, description="Unless the comment gives its own.")
    env: Variables = Field(default={}, description="The comment's `--env` adds to these.")


class GitHub(Section):
    label: Name = Field(default="benchmark", description="The label that starts a run.")
    commands: dict[Name, CommentCommand] = Field(
        default={},
        description="Further comment commands, by name. Define `run-benchmark` to narrow what it "
        "and the label run.",
    )
    comment: Literal["always", "alert"] = Field(
        default="always",
        description="`alert` comments only on a regression or a failure, unless a comment asked.",
    )
    commit_comments: bool = Field(
        default=False, description="Comment on the commit after a push or a nightly run."
    )
    sandbox: bool = Field(
        default=True,
        description="Confine the runs of forks. Turn it off only on a runner that is discarded "
        "after each job.",
    )
    readable: Words = Field(
        default=[], description="Further folders that the runs of forks may read."
    )

    @field_validator("commands")
    @classmethod
    def _names_can_be_typed(cls, given: dict[str, CommentCommand]) -> dict[str, CommentCommand]:
        for name in given:
            if not re.fullmatch(r"/?\w[\w.-]*", name):
                raise problem_at(name, "not a command's name. Use letters, digits and . _ -")
        return {name.removeprefix("/").lower(): command for name, command in given.items()}

    @property
    def all_commands(self) -> dict[str, CommentCommand]:
        return {USUAL_COMMAND: CommentCommand(), **self.commands}
