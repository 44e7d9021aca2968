"""The abreast command, and the list of its commands."""

from typing import Annotated

import typer
from typer import Option

import abreast
from abreast.cli.commands import comparing, github, reading, tracking, upkeep
from abreast.cli.init import init

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"abreast {abreast.__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Did this change make it slower?

    \b
    abreast compare                  your edits or branch, against where they started
    abreast compare v2.1 main        two revisions
    abreast bisect v2.1 main         the commit that slowed it
    abreast diff old.json new.json   results that already exist

    Each command's --help has more examples.
    """
    abreast.collect_seldom()


# In the order of --help.
app.command(short_help="Find a project's benchmarks, and write its config.")(init)
app.command(short_help="Say what changed between two revisions.")(comparing.compare)
app.command()(comparing.measure)
app.command("bench-comparative", short_help="Compare a crate's benches.")(comparing.routine)
app.command("gpu-bench-comparative", short_help="The same on GPUs.")(comparing.routine)
app.command(short_help="Show the jobs and GPU time, spending nothing.")(comparing.plan)
app.command(short_help="Record a branch's new commits, and confirm steps.")(tracking.nightly)
app.command(short_help="Find the commit that slowed a case.")(tracking.bisect)
app.command(short_help="Compare results that already exist.")(reading.diff)
app.command(short_help="Print a harness's results as CSV.")(reading.parse)
app.command()(reading.export)
app.command(short_help="Check tools, storage and the cluster.")(upkeep.doctor)
app.command(short_help="Show how far comparisons are.")(upkeep.status)
app.command()(upkeep.clean)
app.command()(upkeep.schema)
app.add_typer(tracking.history, name="history")
app.add_typer(github.app, name="github")
