"""Ends a command on bad input, with the message and no traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from abreast.errors import ExitStatus, InputError


@contextmanager
def explaining() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        print(error, file=sys.stderr)
        raise typer.Exit(ExitStatus.BAD_INPUT) from None
