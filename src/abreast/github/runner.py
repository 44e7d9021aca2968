"""What the Actions runner tells a step, and takes from it."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from abreast.errors import InputError
from abreast.reports import markdown

MOST_SUMMARY_BYTES = 2**20 - 10_000
"""With room for a word on what could not be posted."""


def variable(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise InputError(f"{name} is not set. Run this through Abreast's Action, in a workflow.")
    return value


def repository() -> str:
    return variable("GITHUB_REPOSITORY")


def repository_url() -> str:
    return f"{variable('GITHUB_SERVER_URL')}/{repository()}"


def run_url() -> str:
    return f"{repository_url()}/actions/runs/{variable('GITHUB_RUN_ID')}"


def set_output(name: str, line: str) -> None:
    _append("GITHUB_OUTPUT", f"{name}={line}\n")


def add_to_summary(text: str) -> None:
    _append("GITHUB_STEP_SUMMARY", f"{text}\n\n")


@contextmanager
def ignoring_commands() -> Iterator[None]:
    """The runner obeys what looks like a command in a step's output, whoever wrote it."""
    word = secrets.token_hex(16)
    print(f"::stop-commands::{word}", flush=True)
    try:
        yield
    finally:
        print(f"\n::{word}::", flush=True)


def report_error(message: str) -> None:
    if "GITHUB_STEP_SUMMARY" in os.environ:
        add_to_summary(markdown.fenced([message[:2000]]))
    escaped = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::error::{escaped}", flush=True)


def _append(name: str, text: str) -> None:
    with Path(variable(name)).open("a", encoding="utf-8", errors="replace") as file:
        file.write(text)
