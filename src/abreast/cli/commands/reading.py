"""The commands that read results which already exist."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from abreast.cli import options as o
from abreast.cli.explaining import explaining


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


def parse(
    file: Annotated[Path, Argument(help="A harness's output file, or criterion's folder.")],
    pattern: o.Pattern = None,
    unit: o.Unit = None,
) -> None:
    """Print a harness's results as CSV: case,metric,unit,value,status.

    \b
    abreast parse results.json
    abreast parse log.txt --pattern 'took ([0-9.]+)' --unit ms
    """
    from abreast.cli.parsing import print_readings

    with explaining():
        _print_utf8()
        print_readings(file, pattern, unit)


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


def _print_utf8() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
