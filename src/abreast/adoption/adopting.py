"""What `abreast init` does, and tells."""

import json
import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from abreast.adoption import config_text
from abreast.adoption.proposal import Proposal
from abreast.adoption.scaffold import Scaffold
from abreast.adoption.survey import survey
from abreast.config.loading import DEFAULT_FILE, load
from abreast.config.schema import json_schema
from abreast.errors import InputError
from abreast.reports.formatting import few
from abreast.sources.repository import open_source
from abreast.store import Store


def adopt(folder: Path | None, definitions: Sequence[str], configfile: Path | None) -> None:
    options, config = _options(definitions), configfile or DEFAULT_FILE
    has_config = os.path.lexists(config)
    store = Store.open(_store_named_in(config) if has_config else None)
    repository = open_source(".", store)
    if (tree := repository.files) is None:
        raise InputError("This repository has no working tree. Run this in a clone of it.")
    if not repository.git.object("HEAD"):
        raise InputError(
            "This folder has no commits, and Abreast compares git revisions. "
            "Run this in a project's clone, or commit the project first."
        )
    proposal = None if has_config else survey(repository, store, _within(folder), options, _say)

    # Taken for edits, the new files would move the default baseline. A link counts as itself.
    scaffold = Scaffold(lambda path: store.own_files(tree, [path.parent.resolve() / path.name]))
    schema = config.with_suffix(".schema.json")
    if proposal:
        scaffold.add(config, config_text.render(proposal, schema.name))
        scaffold.add(schema, json.dumps(json_schema(), indent=2) + "\n")
    else:
        scaffold.kept.append(config)
        scaffold.on_own(schema)
    has_workflow = scaffold.add_workflow()

    print(*_account(proposal, scaffold), sep="\n")
    if proposal and proposal.unread:
        raise InputError(
            f"One piece is missing: no harness that Abreast knows is used by "
            f"{few(proposal.unread)}. In {config}, give each a 'pattern' for what it prints."
        )
    named = f" --configfile {shlex.quote(str(config))}" if config != DEFAULT_FILE else ""
    on_slurm = (
        "snakemake --profile slurm compare" if has_workflow else "abreast compare --profile slurm"
    )
    print(f"\nNext:       abreast compare HEAD~1{named}\nOn Slurm:   {on_slurm}{named}")


def _account(proposal: Proposal | None, scaffold: Scaffold) -> Iterator[str]:
    if proposal:
        harnesses: dict[str, list[str]] = {}
        for name, benchmark in proposal.benchmarks.items():
            harnesses.setdefault(str(benchmark["harness"]), []).append(name)
        for harness, names in harnesses.items():
            yield f"Found {few(names)}" + ("." if proposal.unread else f" ({harness}).")
        yield from (f"Left out: {note}" for note in proposal.notes)
        yield from proposal.advice
    if scaffold.written:
        yield f"Wrote {', '.join(map(str, scaffold.written))}."
    if scaffold.kept:
        yield f"Already there, and left alone: {', '.join(map(str, scaffold.kept))}."
    if not proposal:
        yield "For a new config beside it, run 'abreast init --configfile FILE'."


def _options(definitions: Sequence[str]) -> dict[str, str]:
    for definition in definitions:
        if "=" not in definition[1:]:
            raise InputError(f"-D {definition}: this has no value. Write NAME=VALUE.")
    pairs = (definition.partition("=")[::2] for definition in definitions)
    # The search must know a switch by its name, to leave it alone.
    return {name.removesuffix(":BOOL"): value for name, value in pairs}


def _within(folder: Path | None) -> Path | None:
    if folder and not folder.resolve().is_relative_to(Path.cwd()):
        raise InputError(f"{folder} is outside this folder. Run 'abreast init' there.")
    return folder and folder.resolve().relative_to(Path.cwd())


def _store_named_in(config: Path) -> str | None:
    try:
        named = load([config]).config.store
    except InputError:  # The file may be another program's.
        return None
    return named and os.path.expandvars(named)


def _say(step: str) -> None:
    print(f"{step} ...", file=sys.stderr)
