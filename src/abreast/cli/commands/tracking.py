"""The commands that follow a project over time."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from abreast.cli import completion
from abreast.cli import options as o
from abreast.cli.commands.starting import run_workflow
from abreast.cli.explaining import explaining

history = typer.Typer(rich_markup_mode=None)


@o.taking(o.SELECTION, o.GATE)
def nightly(
    context: typer.Context,
    commits: Annotated[
        str | None,
        Argument(
            metavar="[BRANCH|FROM..TO]", help="Default: HEAD.", autocompletion=completion.revisions
        ),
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

    run_workflow(context.params, partial(sweeping.nightly, context.params["profile"] or []))


@o.taking(o.SELECTION)
def bisect(
    context: typer.Context,
    good: Annotated[
        str,
        Argument(
            help="A revision or a saved name that is still fast.",
            autocompletion=completion.revisions,
        ),
    ],
    bad: Annotated[str, o.revision("A later revision that is slow.")],
    **_: object,
) -> None:
    """Find the commit that slowed a case: the worst one, or the one that --filter chooses.

    \b
    abreast bisect v2.1 main --filter 'scan/1048576$'

    Exit status: 0 if it names one commit, 4 if only a range or if nothing is slower.
    """
    from abreast.engine import sweeping

    settings = {key: value for key, value in context.params.items() if key not in ("good", "bad")}
    run_workflow(settings, partial(sweeping.bisect, settings["profile"] or [], good, bad))


@history.callback(invoke_without_command=True)
def publish(
    context: typer.Context,
    output: Annotated[Path | None, Option(metavar="DIR", help="Default: results/history.")] = None,
    branch: o.Branch = None,
    configfile: o.ConfigFile = None,
) -> None:
    """Write the history's dashboard, as static pages.

    \b
    abreast history
    abreast history --output site --branch origin/main
    """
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
    """Add what github-action-benchmark has kept.

    \b
    abreast history import dev/bench/data.js
    """
    from abreast.cli import history

    with explaining():
        history.import_files(configfile or [], files, benchmark)


@history.command("export")
def export_history(
    file: Annotated[Path, Argument(help="Ending in .js for a data.js; else plain JSON.")],
    branch: o.Branch = None,
    configfile: o.ConfigFile = None,
) -> None:
    """Write the history as github-action-benchmark keeps it.

    \b
    abreast history export data.js
    """
    from abreast.cli import history

    with explaining():
        history.export(configfile or [], branch, file)
