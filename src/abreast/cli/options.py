"""The options that several commands share."""

from typing import Annotated

from typer import Option

Names = list[str] | None

ConfigFile = Annotated[Names, Option(metavar="FILE", help="Default: config/config.yaml.")]
Profile = Annotated[Names, Option(metavar="NAME", help="A Snakemake profile, such as slurm.")]
Env = Annotated[Names, Option(metavar="K=V", help="Set a variable for both sides' launches.")]
Filter = Annotated[
    str | None, Option(metavar="REGEX", help="Only cases where CASE or BENCHMARK/CASE matches.")
]
OnlyThese = Annotated[Names, Option(metavar="NAME", help="Only this one.")]
CompareThis = Annotated[str | None, Option(metavar="NAME", help="Compare this one...")]
WithThis = Annotated[str | None, Option(metavar="NAME", help="...with this one, at one revision.")]
Budget = Annotated[
    str | None, Option(metavar="TIME", help="Most measuring time for one result, like 10m.")
]
GpuBudget = Annotated[
    str | None, Option(metavar="TIME", help="Most GPU time for this whole run, like 2h.")
]
Submit = Annotated[
    bool, Option("--submit", help="Run it all as a Slurm job, which outlives the login.")
]
Save = Annotated[str | None, Option(metavar="NAME", help="Keep the candidate as this baseline.")]
Record = Annotated[bool | None, Option("--record", help="Add the candidate to the history.")]
Html = Annotated[str | None, Option(metavar="FILE", help="Write the HTML report here.")]
Settings = Annotated[Names, Option("--config", metavar="KEY=VALUE", help="Any key of the config.")]
Branch = Annotated[str | None, Option(metavar="REV", help="Follow this one. Default: HEAD.")]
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
Verbose = Annotated[bool, Option("--verbose", help="Show Snakemake's own messages.")]
Pattern = Annotated[
    str | None,
    Option(metavar="REGEX", help="Read a program's own text, as harness regex does."),
]
Unit = Annotated[str | None, Option(metavar="NAME", help="Of --pattern's numbers, like ms.")]
