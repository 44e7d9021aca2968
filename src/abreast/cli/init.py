"""`abreast init`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from abreast.cli.explaining import explaining


def init(
    folder: Annotated[
        Path | None,
        Argument(help="Of the CMakeLists.txt or Cargo.toml. Default: it is searched for."),
    ] = None,
    define: Annotated[
        list[str] | None,
        Option("-D", metavar="NAME=VALUE", help="A CMake option that the project needs."),
    ] = None,
    configfile: Annotated[
        Path | None, Option(metavar="FILE", help="Write this. Default: config/config.yaml.")
    ] = None,
) -> None:
    """Find a CMake or cargo project's benchmarks, and write its config.

    It also writes the Snakefile and the profile for Slurm. It overwrites nothing.

    \b
    abreast init && abreast compare HEAD~1
    abreast init cpp                             the project is in a folder
    abreast init -D CMAKE_PREFIX_PATH=/opt/gbench

    Exit status: 0 if the config is ready, 2 if it names a missing piece.
    """
    from abreast.adoption.adopting import adopt

    with explaining():
        adopt(folder, define or [], configfile)
