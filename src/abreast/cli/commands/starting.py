"""Turns a command's options into a run of the workflow."""

import gc
from collections.abc import Callable
from functools import partial
from typing import Any

import typer

from abreast.errors import ExitStatus


def run_workflow(
    given: dict[str, Any], diversion: Callable[[Any], ExitStatus] | None = None
) -> None:
    """Each option is the config key of its name."""
    from abreast.cli.workflow import run_comparison

    gc.freeze()  # Nothing that has loaded is garbage.
    profiles, cores, verbose = (given.pop(key, None) for key in ("profile", "cores", "verbose"))
    if given.pop("submit", False):
        from abreast.cli import planning

        diversion = partial(planning.submit, profiles)
    typed = given.pop("config", None) or []
    settings = [
        f"{key}={value}"
        for key, values in given.items()
        for value in (values if isinstance(values, list | tuple) else [values])
        if value is not None
    ]
    raise typer.Exit(
        run_comparison([*settings, *typed], profiles or [], cores, diversion, verbose=bool(verbose))
    )
