"""The options that several commands share."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

from typer import Argument, Option

from abreast.cli import completion

Command = TypeVar("Command", bound=Callable[..., None])
Names = list[str] | None

_BASELINE_HELP = (
    "A revision or a saved name. Default: where the candidate forked from the default branch."
)
CANDIDATE_HELP = "A revision. Default: the working tree, with its edits."
_COMPARE_THIS, _WITH_THIS = "Compare this one...", "...with this one, at one revision."


def revision(meaning: str, metavar: str | None = None) -> Any:
    return Argument(metavar=metavar, help=meaning, autocompletion=completion.revisions)


def _revision_option(meaning: str) -> Any:
    return Option(metavar="REV", help=meaning, autocompletion=completion.revisions)


def _one_of(names: Callable[..., list[str]], meaning: str = "Only this one. Repeatable.") -> Any:
    return Option(metavar="NAME", help=meaning, autocompletion=names)


Baseline = Annotated[str | None, revision(_BASELINE_HELP)]
Candidate = Annotated[str | None, revision(CANDIDATE_HELP)]
BaselineOption = Annotated[str | None, _revision_option(_BASELINE_HELP)]
CandidateOption = Annotated[str | None, _revision_option(CANDIDATE_HELP)]
ConfigFile = Annotated[Names, Option(metavar="FILE", help="Default: config/config.yaml.")]
Profile = Annotated[Names, Option(metavar="NAME", help="A Snakemake profile, such as slurm.")]
Env = Annotated[Names, Option(metavar="K=V", help="Set a variable for both sides' launches.")]
Filter = Annotated[
    str | None, Option(metavar="REGEX", help="Only cases where CASE or BENCHMARK/CASE matches.")
]
Benchmarks = Annotated[Names, _one_of(completion.benchmarks)]
Platforms = Annotated[Names, _one_of(completion.platforms)]
Variants = Annotated[Names, _one_of(completion.variants)]
Budget = Annotated[
    str | None, Option(metavar="TIME", help="Most measuring time for one result, like 10m.")
]
GpuBudget = Annotated[
    str | None, Option(metavar="TIME", help="Most GPU time for this whole run, like 2h.")
]
Submit = Annotated[
    bool | None, Option("--submit", help="Run it all as a Slurm job, which outlives the login.")
]
Save = Annotated[str | None, Option(metavar="NAME", help="Keep the candidate as this baseline.")]
Record = Annotated[bool | None, Option("--record", help="Add the candidate to the history.")]
Html = Annotated[str | None, Option(metavar="FILE", help="Write the HTML report here.")]
Settings = Annotated[Names, Option("--config", metavar="KEY=VALUE", help="Any key of the config.")]
Branch = Annotated[str | None, _revision_option("Follow this one. Default: HEAD.")]
Asm = Annotated[
    bool | None, Option("--asm/--no-asm", help="Default: on x86-64, if the crate has it.")
]
Cuda = Annotated[
    bool | None, Option("--cuda/--no-cuda", help="Default: on CUDA platforms, if the crate has it.")
]
Fresh = Annotated[bool | None, Option("--fresh", help="Measure again, keeping the builds.")]
Rebuild = Annotated[bool | None, Option("--rebuild", help="Build and measure again.")]
Json = Annotated[str | None, Option(metavar="FILE", help="Write comparison.json here.")]
Markdown = Annotated[str | None, Option(metavar="FILE", help="Write the report here.")]
Export = Annotated[
    Names, Option(metavar="FORMAT=FILE", help="Also write this; see 'abreast export --help'.")
]
FailOnRegression = Annotated[
    bool | None, Option("--fail-on-regression", help="Exit with 1 on a regression.")
]
Cores = Annotated[int | None, Option(metavar="N", min=1, help="For builds. Default: all.")]
Verbose = Annotated[bool | None, Option("--verbose", help="Show Snakemake's own messages.")]
Pattern = Annotated[
    str | None,
    Option(metavar="REGEX", help="Read a program's own text, as harness regex does."),
]
Unit = Annotated[str | None, Option(metavar="NAME", help="Of --pattern's numbers, like ms.")]

SELECTION = {
    "configfile": ConfigFile,
    "profile": Profile,
    "env": Env,
    "filter": Filter,
    "benchmark": Benchmarks,
    "platform": Platforms,
    "variant": Variants,
    "budget": Budget,
    "config": Settings,
}
CONTRAST = {
    "baseline_variant": Annotated[str | None, _one_of(completion.variants, _COMPARE_THIS)],
    "candidate_variant": Annotated[str | None, _one_of(completion.variants, _WITH_THIS)],
    "baseline_platform": Annotated[str | None, _one_of(completion.platforms, _COMPARE_THIS)],
    "candidate_platform": Annotated[str | None, _one_of(completion.platforms, _WITH_THIS)],
}
WORK = {"gpu_budget": GpuBudget, "asm": Asm, "cuda": Cuda, "fresh": Fresh, "rebuild": Rebuild}
RUNNING = {
    "json": Json,
    "markdown": Markdown,
    "html": Html,
    "export": Export,
    "save": Save,
    "record": Record,
    "submit": Submit,
    "cores": Cores,
    "verbose": Verbose,
}
GATE = {"fail_on_regression": FailOnRegression}


def taking(*groups: Mapping[str, object]) -> Callable[[Command], Command]:
    """Gives a command these options in place of its **parameter, unless it has its own."""

    def extend(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        options = {name: kind for group in groups for name, kind in group.items()}
        more = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in options.items()
            if name not in command.__annotations__
        ]
        command.__signature__ = inspect.Signature([*own, *more])  # type: ignore[attr-defined]
        return command

    return extend
