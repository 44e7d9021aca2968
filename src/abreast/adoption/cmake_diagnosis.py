"""Names the missing piece where no trial of a CMake project had benchmarks."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

from abreast.adoption import signs
from abreast.adoption.cmake_search import MANIFEST, spelled
from abreast.adoption.cmake_trial import Trial
from abreast.adoption.proposal import Site
from abreast.builds.system import Folders
from abreast.harnesses import HARNESSES
from abreast.reports.formatting import few

_MOST_ERRORS, _MOST_ERROR_LINES = 3, 14
_GIVE_OPTIONS = "'abreast init -D NAME=VALUE'"


def diagnosis(site: Site, trials: list[Trial]) -> Iterator[str]:
    manifest = Path(site.folder, MANIFEST)
    failed = [trial for trial in trials if trial.error]
    decisive = [trial for trial in failed if trial.fails_for_benchmarks]
    sources = signs.benchmark_sources(Folders(site.root).source, site.submodules)
    if decisive or len(failed) == len(trials) or (failed and sources):
        yield from _errors(manifest, decisive or failed)
    elif not sources:
        known = ", ".join(name for name, harness in HARNESSES.items() if harness.cpp_sign)
        yield f"No source file uses a harness that can be found ({known}). Add a benchmark,"
        yield "or time a program of your own in a config with 'harness: command'."
    else:
        switched = dict.fromkeys(name for trial in trials for name in trial.options)
        also = f", not even with {few([*switched])}" if switched else ""
        yield f"No target of {manifest} builds {few(sources, 2)}{also}."
        if packages := sorted({name for trial in trials for name in trial.not_found}):
            yield f"It looked in vain for {few(packages)}. Install what the benchmarks need."
        else:
            yield f"If an option brings them in, give it with {_GIVE_OPTIONS}."


def _errors(manifest: Path, failed: list[Trial]) -> Iterator[str]:
    first: dict[str, Trial] = {}
    for trial in failed:
        first.setdefault(trial.error or "", trial)
    for error, trial in [*first.items()][:_MOST_ERRORS]:
        yield f"{manifest} does not configure {spelled(trial.options)}:"
        lines = [line for line in error.splitlines() if line.strip()]
        yield textwrap.indent("\n".join(lines[:_MOST_ERROR_LINES]), "    ")
    if any("(cmake_minimum_required)" in error for error in first):
        yield "Install a later CMake ('pip install --upgrade cmake' needs no root)."
    elif any(trial.failed_to_fetch for trial in failed):
        yield "It cannot download a dependency. Give it the network, or a copy with"
        yield "'abreast init -D FETCHCONTENT_SOURCE_DIR_<NAME>=FOLDER'."
    else:
        yield f"Install what it lacks, or give options with {_GIVE_OPTIONS}."
