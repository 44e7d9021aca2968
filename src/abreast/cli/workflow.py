"""Runs the Snakemake workflow on behalf of the abreast command."""

import io
import logging
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from pathlib import Path

from snakemake.cli import args_to_api, get_profile_dir, parse_args
from snakemake.logging import logger

from abreast import BUNDLE, SNAKEFILE
from abreast.engine.session import Session
from abreast.errors import ExitStatus, full_disk
from abreast.files import require_room


def run_comparison(
    settings: Sequence[str],
    profiles: Sequence[str],
    cores: int | None,
    diversion: Callable[[Session], ExitStatus] | None,
    *,
    verbose: bool,
) -> int:
    Session.diversion = diversion
    argv = ["report", "--snakefile", SNAKEFILE, "--scheduler=greedy"]
    argv += ["--workflow-profile=none"]
    argv += [f"--profile={_profile(name)}" for name in profiles]
    argv += [f"--cores={cores or 'all'}"] if cores or not profiles else []
    argv += ["--config", *settings] if settings else []
    if not verbose:
        logger.addFilter(_is_unexpected_error)
        Session.progress_in_place = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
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
    advice = "Another run, without --fresh or --rebuild, continues it."
    print(f"The comparison did not finish. {_full_disk() or advice}", file=sys.stderr)
    stopped_by = Session.current and Session.current.stopped_by
    return 128 + stopped_by if stopped_by else ExitStatus.FAILED


def _is_unexpected_error(record: logging.LogRecord) -> bool:
    is_error = record.levelno >= logging.ERROR
    return is_error and not (Session.current and Session.current.stopped_by) and not _full_disk()


def _full_disk() -> str | None:
    plan = getattr(Session.current, "plan", None)
    try:
        for folder in (Path.cwd(), *([plan.store.root] if plan else []), tempfile.gettempdir()):
            require_room(Path(folder))
    except OSError as error:
        return full_disk(error)
    return None


def _profile(name: str) -> str:
    """The bundled profile serves where the user has none of that name."""
    bundled = BUNDLE / "profiles" / name
    return str(bundled) if get_profile_dir(name) is None and bundled.is_dir() else name
