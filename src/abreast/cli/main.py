"""The commands and their options. Imports wait until needed, so that --help is quick."""

import csv
import io
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from abreast import __version__
from abreast.errors import ExitStatus, InputError

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"abreast {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Did this change make it slower?"""


@app.command()
def compare(
    baseline: Annotated[
        str | None,
        Argument(help="A revision. Default: where the candidate forked from the default branch."),
    ] = None,
    candidate: Annotated[
        str | None, Argument(help="A revision. Default: the working tree, with its edits.")
    ] = None,
    configfile: Annotated[
        list[str] | None, Option(metavar="FILE", help="Default: config/config.yaml.")
    ] = None,
    profile: Annotated[
        list[str] | None, Option(metavar="NAME", help="A Snakemake profile, such as slurm.")
    ] = None,
    env: Annotated[
        list[str] | None, Option(metavar="K=V", help="Set a variable for both sides' launches.")
    ] = None,
    case_filter: Annotated[
        str | None,
        Option(
            "--filter", metavar="REGEX", help="Only cases where CASE or BENCHMARK/CASE matches."
        ),
    ] = None,
    benchmark: Annotated[list[str] | None, Option(metavar="NAME", help="Only this one.")] = None,
    platform: Annotated[list[str] | None, Option(metavar="NAME", help="Only this one.")] = None,
    baseline_variant: Annotated[
        str | None, Option(metavar="NAME", help="Compare this variant...")
    ] = None,
    candidate_variant: Annotated[
        str | None, Option(metavar="NAME", help="...with this one, at one revision.")
    ] = None,
    baseline_platform: Annotated[
        str | None, Option(metavar="NAME", help="Compare this platform...")
    ] = None,
    candidate_platform: Annotated[
        str | None, Option(metavar="NAME", help="...with this one, at one revision.")
    ] = None,
    budget: Annotated[
        str | None, Option(metavar="TIME", help="Most measuring time for one result, like 10m.")
    ] = None,
    fresh: Annotated[bool, Option("--fresh", help="Measure again, keeping the builds.")] = False,
    rebuild: Annotated[bool, Option("--rebuild", help="Build and measure again.")] = False,
    json: Annotated[str | None, Option(metavar="FILE", help="Copy comparison.json here.")] = None,
    markdown: Annotated[str | None, Option(metavar="FILE", help="Copy the report here.")] = None,
    fail_on_regression: Annotated[
        bool, Option("--fail-on-regression", help="Exit with 1 on a regression.")
    ] = False,
    cores: Annotated[
        int | None, Option(metavar="N", min=1, help="For builds. Default: all.")
    ] = None,
    verbose: Annotated[bool, Option("--verbose", help="Show Snakemake's own messages.")] = False,
) -> None:
    """Build two revisions, measure them side by side, and say what changed.

    \b
    abreast compare                    your edits or branch, against where they started
    abreast compare v2.1 main          two revisions
    abreast compare --profile slurm    on a cluster
    abreast compare --baseline-platform gcc --candidate-platform clang

    Exit status: 0 compared, 2 bad input, 3 a build or benchmark failed. With
    --fail-on-regression also 1 for a regression, and 4 if over a tenth is undecided.
    """
    from abreast.cli.workflow import run_comparison

    options: dict[str, str | list[str] | None] = {
        "configfile": configfile,
        "baseline": baseline,
        "candidate": candidate,
        "env": env,
        "filter": case_filter,
        "benchmark": benchmark,
        "platform": platform,
        "baseline_variant": baseline_variant,
        "candidate_variant": candidate_variant,
        "baseline_platform": baseline_platform,
        "candidate_platform": candidate_platform,
        "budget": budget,
        "fresh": "true" if fresh else None,
        "rebuild": "true" if rebuild else None,
        "json": json,
        "markdown": markdown,
        "fail_on_regression": "true" if fail_on_regression else None,
    }
    settings = [
        f"{key}={value}"
        for key, given in options.items()
        for value in ([given] if isinstance(given, str) else given or [])
    ]
    raise typer.Exit(run_comparison(settings, profile or [], cores, verbose=verbose))


@app.command()
def parse(
    file: Annotated[Path, Argument(help="A harness's output file, or criterion's folder.")],
) -> None:
    """Print a harness's results as CSV: case,metric,unit,value,status."""
    from abreast.harnesses import read_path
    from abreast.results.launch_table import as_text

    try:
        readings = read_path(file)
    except InputError as error:
        print(error, file=sys.stderr)
        raise typer.Exit(ExitStatus.BAD_INPUT) from None
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["case", "metric", "unit", "value", "status"])
    for r in readings:
        value = "" if r.value is None else f"{r.value:.15g}"
        table.writerow([*map(as_text, (r.case, r.metric, r.unit)), value, r.status])
