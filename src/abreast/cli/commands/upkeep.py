"""The commands that look after the config, the machines and the store."""

from typing import Annotated

import typer
from typer import Option

from abreast.cli import options as o
from abreast.cli.commands.starting import run_workflow
from abreast.cli.explaining import explaining


def doctor(
    context: typer.Context,
    configfile: o.ConfigFile = None,
    profile: o.Profile = None,
    platform: o.Platforms = None,
) -> None:
    """Check the config, tools, storage and file locks; on Slurm, by a tiny job of each kind.

    \b
    abreast doctor --profile slurm

    Exit status: 0 if all is in order, else 3.
    """
    from abreast.cli import doctor

    run_workflow(context.params, doctor.examine)


def status() -> None:
    """Show how far this folder's comparisons are, wherever they run.

    \b
    abreast status
    """
    from abreast.cli import status

    with explaining():
        status.run()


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


def schema() -> None:
    """Print the config's JSON Schema, for editors.

    \b
    abreast schema > config/schema.json
    """
    import json

    from abreast.config.schema import json_schema

    print(json.dumps(json_schema(), indent=1))
