"""The commands. Imports wait until needed, so that --help is quick."""

import gc
import io
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from abreast import __version__
from abreast.cli import options as o
from abreast.cli.explaining import explaining
from abreast.errors import ExitStatus

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
history = typer.Typer(rich_markup_mode=None)
app.add_typer(history, name="history")

_BASELINE_HELP = (
    "A revision or a saved name. Default: where the candidate forked from the default branch."
)
_CANDIDATE_HELP = "A revision. Default: the working tree, with its edits."
_Baseline = Annotated[str | None, Argument(help=_BASELINE_HELP)]
_Candidate = Annotated[str | None, Argument(help=_CANDIDATE_HELP)]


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
    gc.set_threshold(200_000)  # Modules and rows stay, and looking them over takes a third longer.


@app.command(short_help="Say what changed between two revisions.")
@o.taking(o.SELECTION, o.CONTRAST, o.WORK, o.RUNNING, o.GATE)
def compare(
    context: typer.Context,
    baseline: _Baseline = None,
    candidate: _Candidate = None,
    **_: object,
) -> None:
    """Build two revisions, measure them side by side, and say what changed.

    \b
    abreast compare                    your edits or branch, against where they started
    abreast compare v2.1 main          two revisions
    abreast compare --profile slurm    on a cluster
    abreast compare --baseline-platform gcc --candidate-platform clang

    Exit status: 0 compared, 2 bad input, 3 a build or benchmark failed. With
    --fail-on-regression also 1 for a regression, and 4 if too much is undecided.
    """
    _run_workflow(context.params)


@app.command()
@o.taking(o.SELECTION, o.WORK, o.RUNNING)
def measure(
    context: typer.Context,
    candidate: Annotated[str | None, Argument(metavar="[REVISION]", help=_CANDIDATE_HELP)] = None,
    **_: object,
) -> None:
    """Measure one revision, with nothing to compare.

    \b
    abreast measure v2.1 --save release
    abreast measure --record
    """
    _run_workflow({**context.params, "alone": True})


@app.command(short_help="Record a branch's new commits, and confirm steps.")
@o.taking(o.SELECTION, o.GATE)
def nightly(
    context: typer.Context,
    commits: Annotated[
        str | None, Argument(metavar="[BRANCH|FROM..TO]", help="Default: HEAD.")
    ] = None,
    most_commits: Annotated[
        int | None, Option(metavar="N", help="Of more, take this many, evenly. Default: 10.")
    ] = None,
    **_: object,
) -> None:
    """Measure and record what is new on a branch, and confirm any step by a comparison.

    \b
    abreast nightly origin/main --fail-on-regression
    abreast nightly v2.0..main --most-commits 50
    """
    from abreast.engine import sweeping

    _run_workflow(context.params, partial(sweeping.nightly, context.params["profile"] or []))


@app.command(short_help="Find the commit that slowed a case.")
@o.taking(o.SELECTION)
def bisect(
    context: typer.Context,
    good: Annotated[str, Argument(help="A revision or a saved name that is still fast.")],
    bad: Annotated[str, Argument(help="A later revision that is slow.")],
    **_: object,
) -> None:
    """Find the commit that slowed a case: the worst one, or the one that --filter chooses.

    \b
    abreast bisect v2.1 main --filter 'scan/1048576$'

    Exit status: 0 if it names one commit, 4 if only a range or if nothing is slower.
    """
    from abreast.engine import sweeping

    settings = {key: value for key, value in context.params.items() if key not in ("good", "bad")}
    _run_workflow(settings, partial(sweeping.bisect, settings["profile"] or [], good, bad))


@history.callback(invoke_without_command=True)
def publish(
    context: typer.Context,
    output: Annotated[Path | None, Option(metavar="DIR", help="Default: results/history.")] = None,
    branch: o.Branch = None,
    configfile: o.ConfigFile = None,
) -> None:
    """Write the history's dashboard, as static pages."""
    if not context.invoked_subcommand:
        from abreast.cli import history

        with explaining():
            history.publish(configfile or [], branch, output)


@history.command("import")
def import_history(
    files: Annotated[list[Path], Argument(help="Its data.js, or its external JSON.")],
    benchmark: Annotated[
        str | None, Option(metavar="NAME", help="File it under this. Default: each suite's name.")
    ] = None,
    configfile: o.ConfigFile = None,
) -> None:
    """Add what github-action-benchmark has kept."""
    from abreast.cli import history

    with explaining():
        history.import_files(configfile or [], files, benchmark)


@history.command("export")
def export_history(
    file: Annotated[Path, Argument(help="Ending in .js for a data.js; else plain JSON.")],
    branch: o.Branch = None,
    configfile: o.ConfigFile = None,
) -> None:
    """Write the history as github-action-benchmark keeps it."""
    from abreast.cli import history

    with explaining():
        history.export(configfile or [], branch, file)


@app.command(short_help="Show the jobs and GPU time, spending nothing.")
@o.taking(o.SELECTION, o.CONTRAST, o.WORK)
def plan(
    context: typer.Context,
    baseline: _Baseline = None,
    candidate: _Candidate = None,
    **_: object,
) -> None:
    """Show what compare would do: its jobs, what is stored, and the GPU time. It spends nothing.

    \b
    abreast plan --profile slurm
    abreast plan v2.1 main --gpu-budget 1h
    """
    from abreast.cli import planning

    _run_workflow(context.params, planning.show)


@app.command(short_help="Check tools, storage and the cluster.")
def doctor(
    context: typer.Context,
    configfile: o.ConfigFile = None,
    profile: o.Profile = None,
    platform: o.OnlyThese = None,
) -> None:
    """Check the config, tools, storage and file locks; on Slurm, by a tiny job of each kind.

    \b
    abreast doctor --profile slurm

    Exit status: 0 if all is in order, else 3.
    """
    from abreast.cli import doctor

    _run_workflow(context.params, doctor.examine)


@app.command(short_help="Show how far comparisons are.")
def status() -> None:
    """Show how far this folder's comparisons are, wherever they run."""
    from abreast.cli import status

    with explaining():
        status.run()


@app.command("gpu-bench-comparative", short_help="Compare a crate's benches on the GPU platforms.")
@app.command("bench-comparative", short_help="Compare a crate's benches on the CPU platforms.")
@o.taking(o.SELECTION, o.WORK, o.RUNNING, o.GATE)
def routine(
    context: typer.Context,
    benchmark: Annotated[o.Names, Argument(metavar="[BENCH]...", help="Default: all.")] = None,
    baseline: Annotated[str | None, Option(metavar="REV", help=_BASELINE_HELP)] = None,
    candidate: Annotated[str | None, Option(metavar="REV", help=_CANDIDATE_HELP)] = None,
    **_: object,
) -> None:
    """Compare a cargo project's criterion benches. It needs no config.

    \b
    abreast bench-comparative fibonacci sha256
    abreast gpu-bench-comparative fibonacci --baseline v2.1
    """
    kind = "gpu" if str(context.info_name).startswith("gpu") else "cpu"
    _run_workflow({**context.params, "routine": kind})


@app.command(short_help="Compare results that already exist.")
def diff(
    old: Annotated[Path, Argument(help="The baseline's results: a file, or a folder of them.")],
    new: Annotated[Path, Argument(help="The candidate's.")],
    threshold: Annotated[
        str | None,
        Option(metavar="PERCENT", help="Judge by the change alone, against this, like 5%."),
    ] = None,
    filter: Annotated[str | None, Option(metavar="REGEX", help="Only cases that match.")] = None,
    metric: Annotated[o.Names, Option(metavar="NAME", help="Judge this. Default: time.")] = None,
    direction: Annotated[
        str | None, Option(metavar="lower|higher", help="Which is better, if the unit cannot tell.")
    ] = None,
    pattern: o.Pattern = None,
    unit: o.Unit = None,
    format: Annotated[
        str | None, Option("--format", metavar="FORMAT", help="Print this, not the table.")
    ] = None,
    json: o.Json = None,
    markdown: o.Markdown = None,
    html: o.Html = None,
    export: o.Export = None,
    fail_on_regression: o.FailOnRegression = None,
) -> None:
    """Compare results that already exist, whichever harness wrote them.

    \b
    abreast diff old.json new.json                  the changes, without a verdict
    abreast diff old.json new.json --threshold 5%   judged by a plain threshold
    abreast diff old/ new/                          folders of numbered launches, judged by noise

    The exit status is that of compare.
    """
    from abreast.cli import diffing

    with explaining():
        question = diffing.question(threshold, filter, metric or [], direction, pattern, unit)
        files = diffing.wanted_files(
            json, markdown, [*(export or []), *[f"html={html}"] * bool(html)]
        )
        comparison = diffing.run(old, new, question, files, format)
    raise typer.Exit(comparison.exit_status(fail_on_regression=bool(fail_on_regression)))


@app.command(short_help="Print a harness's results as CSV.")
def parse(
    file: Annotated[Path, Argument(help="A harness's output file, or criterion's folder.")],
    pattern: o.Pattern = None,
    unit: o.Unit = None,
) -> None:
    """Print a harness's results as CSV: case,metric,unit,value,status."""
    from abreast.cli.parsing import print_readings

    with explaining():
        _print_utf8()
        print_readings(file, pattern, unit)


@app.command()
def export(
    format: Annotated[str, Argument(metavar="FORMAT[:SIDE]")],
    results: Annotated[Path, Argument(help="A comparison's folder, or one result's.")] = Path(
        "results/latest"
    ),
) -> None:
    """Print a comparison for another tool.

    \b
    Of both sides: criterion-table, junit, csv, json, markdown, html
    Of the candidate, or with :baseline of the baseline: cargo-criterion, critcmp,
      customSmallerIsBetter, customBiggerIsBetter, go, perf

    \b
    abreast export criterion-table | criterion-table
    benchstat <(abreast export go:baseline) <(abreast export go)
    """
    from abreast.exports import writer
    from abreast.exports.sheet import Sheet

    with explaining():
        write = writer(format)
        _print_utf8()
        sys.stdout.write(write(Sheet.read(results)))


@app.command()
def clean(
    older_than: Annotated[
        str | None,
        Option(metavar="AGE", help="Unused for this long. Default: 30d, unless by size."),
    ] = None,
    max_size: Annotated[
        str | None, Option(metavar="SIZE", help="The longest unused, until this much is left.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
    configfile: o.ConfigFile = None,
) -> None:
    """Free the store of builds and cached objects. Measurements and what is in use stay.

    \b
    abreast clean --older-than 2w
    abreast clean --max-size 50G
    """
    from abreast.cli import cleaning

    with explaining():
        cleaning.run(configfile or [], older_than, max_size, dry_run=dry_run)


@app.command()
def schema() -> None:
    """Print the config's JSON Schema, for editors.

    \b
    abreast schema > config/schema.json
    """
    import json

    from abreast.config.schema import json_schema

    print(json.dumps(json_schema(), indent=1))


def _run_workflow(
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


def _print_utf8() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
