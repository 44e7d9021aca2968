"""The commands that build and measure."""

from typing import Annotated

import typer
from typer import Argument

from abreast.cli import completion
from abreast.cli import options as o
from abreast.cli.commands.starting import run_workflow


@o.taking(o.SELECTION, o.CONTRAST, o.WORK, o.RUNNING, o.GATE)
def compare(
    context: typer.Context,
    baseline: o.Baseline = None,
    candidate: o.Candidate = None,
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
    run_workflow(context.params)


@o.taking(o.SELECTION, o.WORK, o.RUNNING)
def measure(
    context: typer.Context,
    candidate: Annotated[
        str | None,
        o.revision(o.CANDIDATE_HELP, "[REVISION]"),
    ] = None,
    **_: object,
) -> None:
    """Measure one revision, with nothing to compare.

    \b
    abreast measure v2.1 --save release
    abreast measure --record
    """
    run_workflow({**context.params, "alone": True})


@o.taking(o.SELECTION, o.WORK, o.RUNNING, o.GATE)
def routine(
    context: typer.Context,
    benchmark: Annotated[
        o.Names,
        Argument(metavar="[BENCH]...", help="Default: all.", autocompletion=completion.benchmarks),
    ] = None,
    baseline: o.BaselineOption = None,
    candidate: o.CandidateOption = None,
    **_: object,
) -> None:
    """Compare a cargo project's criterion benches. It needs no config.

    \b
    abreast bench-comparative fibonacci sha256
    abreast gpu-bench-comparative fibonacci --baseline v2.1
    """
    kind = "gpu" if str(context.info_name).startswith("gpu") else "cpu"
    run_workflow({**context.params, "routine": kind})


@o.taking(o.SELECTION, o.CONTRAST, o.WORK)
def plan(
    context: typer.Context,
    baseline: o.Baseline = None,
    candidate: o.Candidate = None,
    **_: object,
) -> None:
    """Show what compare would do: its jobs, what is stored, and the GPU time. It spends nothing.

    \b
    abreast plan --profile slurm
    abreast plan v2.1 main --gpu-budget 1h
    """
    from abreast.cli import planning

    run_workflow(context.params, planning.show)
