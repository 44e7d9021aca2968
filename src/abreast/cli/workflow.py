"""Runs the Snakemake workflow on behalf of the abreast command."""

import io
import logging
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr
from pathlib import Path

from snakemake.cli import args_to_api, get_profile_dir, parse_args
from snakemake.logging import logger

import abreast
from abreast.engine.session import Session
from abreast.errors import ExitStatus

_BUNDLE = Path(abreast.__file__).parent / "bundle"


def run_comparison(
    settings: Sequence[str], profiles: Sequence[str], cores: int | None, *, verbose: bool
) -> int:
    argv = ["report", "--snakefile", str((_BUNDLE / "Snakefile").resolve()), "--scheduler=greedy"]
    argv += ["--workflow-profile=none"]
    argv += [f"--profile={_profile(name)}" for name in profiles]
    argv += [f"--cores={cores or 'all'}"] if cores or not profiles else []
    argv += ["--config", *settings] if settings else []
    if not verbose:
        logger.addFilter(_is_unexpected_error)
        Session.progress_in_place = sys.stderr.isatty()
    try:
        with redirect_stderr(io.StringIO()) as complaints:
            parser, args = parse_args(argv)
    except SystemExit:
        print(complaints.getvalue().splitlines()[-1], file=sys.stderr)
        return ExitStatus.BAD_INPUT
    if args.cores is None and args.executor in (None, "local"):
        args.cores = 1
    try:
        succeeded = args_to_api(args, parser)
    finally:
        if Session.current:
            Session.current.stop_progress()
    if succeeded and Session.current:
        return Session.current.conclude()
    print(
        "The comparison did not finish. Another run, without --fresh or --rebuild, continues it.",
        file=sys.stderr,
    )
    stopped_by = Session.current and Session.current.stopped_by
    return 128 + stopped_by if stopped_by else ExitStatus.FAILED


def _is_unexpected_error(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.ERROR and not (Session.current and Session.current.stopped_by)


def _profile(name: str) -> str:
    """The bundled profile serves where the user has none of that name."""
    bundled = _BUNDLE / "profiles" / name
    return str(bundled) if get_profile_dir(name) is None and bundled.is_dir() else name
