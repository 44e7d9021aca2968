"""The names that a shell offers. Whatever goes wrong offers none, so that no prompt is spoilt."""

import subprocess
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import typer

from abreast.errors import InputError

if TYPE_CHECKING:
    from abreast.measuring.task import Subject


def revisions() -> list[str]:
    argv = ["git", "for-each-ref", "--format=%(refname:short)"]
    try:
        listed = subprocess.run(argv, capture_output=True, text=True, errors="replace", check=True)
    except (OSError, subprocess.CalledProcessError):
        return []
    return ["HEAD", *listed.stdout.split()]


def benchmarks(context: typer.Context) -> list[str]:
    return _names(context, lambda subject: [subject.benchmark])


def platforms(context: typer.Context) -> list[str]:
    return _names(context, lambda subject: [subject.platform.key_in_config, subject.platform.name])


def variants(context: typer.Context) -> list[str]:
    return _names(context, lambda subject: [subject.variant])


def _names(context: typer.Context, of: Callable[["Subject"], Iterable[str]]) -> list[str]:
    from abreast.config.loading import load
    from abreast.planning.matrix import all_subjects

    files = context.params.get("configfile") or ()
    try:
        subjects = all_subjects(load([], [f"configfile={file}" for file in files]))
    except InputError:
        return []
    return sorted({name for subject in subjects for name in of(subject)})
