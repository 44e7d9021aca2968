"""abreast github: the steps of the Action."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from abreast.errors import ExitStatus, InputError

if TYPE_CHECKING:
    from abreast.github.request import Request

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="The steps of the GitHub Action."
)

_Request = Annotated[
    str, Option(envvar="ABREAST_REQUEST", metavar="TEXT", help="The output of accept.")
]
_Folder = Annotated[Path, Option(metavar="DIR", help="For what goes from measure to post.")]


@app.command()
def accept(
    configfile: Annotated[
        str, Option(metavar="FILE", help="On the target branch.")
    ] = "config/config.yaml",
    name: Annotated[str, Option(help="Tells several uses in one workflow apart.")] = "benchmarks",
) -> None:
    """Decide whether the event starts a run, reply, and set the output 'request'.

    \b
    abreast github accept --configfile ci/benchmarks.yaml
    """
    from abreast.github.accepting import Gate

    with _step():
        Gate(configfile, name).accept()


@app.command()
def fetch(request: _Request) -> None:
    """Fetch the commits and the history, leaving the token nowhere.

    \b
    abreast github fetch
    """
    from abreast.github import workspace

    with _step():
        workspace.fetch(_decoded(request))


@app.command()
def measure(
    request: _Request,
    folder: _Folder,
    profile: Annotated[str, Option(metavar="NAME", help="A Slurm profile.")] = "",
) -> None:
    """Measure, without the token, and write the job summary.

    \b
    abreast github measure --folder outcome --profile slurm
    """
    from abreast.github import measuring

    with _step():
        measuring.measure(_decoded(request), profile or None, folder)


@app.command()
def post(
    request: _Request,
    folder: _Folder,
    job: Annotated[
        Literal["success", "failure", "cancelled", "skipped"],
        Option(help="How measure's job ended."),
    ] = "success",
) -> None:
    """Update the reply, set the status, remove the label and push the history.

    \b
    abreast github post --folder outcome --job cancelled

    The exit status is that of compare; 2 also if something could not be posted.
    """
    from abreast.github import posting

    with _step():
        status = posting.post(_decoded(request), job, folder)
    raise typer.Exit(status)


def _decoded(text: str) -> "Request":
    from abreast.github.request import Request

    return Request.decode(text)


@contextmanager
def _step() -> Iterator[None]:
    """With one stream, since the runner does not keep the order between two."""
    from abreast.github import runner

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with redirect_stderr(sys.stdout), runner.ignoring_commands():
            yield
    except InputError as error:
        runner.report_error(str(error))
        raise typer.Exit(ExitStatus.BAD_INPUT) from None
