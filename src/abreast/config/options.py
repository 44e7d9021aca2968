"""The keys that are usually given on the command line."""

from typing import Literal

from pydantic import Field

from abreast.settings.values import Count, Pattern, Percentage, Section, Variables, Words


class Options(Section):
    platform: Words = Field(default=[], description="Only these platforms.")
    benchmark: Words = Field(default=[], description="Only these benchmarks.")
    variant: Words = Field(default=[], description="Only these variants.")
    alone: bool = Field(default=False, description="`true` is `abreast measure`.")
    save: str | None = Field(
        default=None, description="Keep the candidate as the [baseline](baselines.md) of this name."
    )
    record: bool = Field(
        default=False, description="`true` adds the candidate to the [history](history.md)."
    )
    commits: str | None = Field(
        default=None,
        description="The branch or `FROM..TO` of the [nightly run](history.md#the-nightly-run).",
    )
    most_commits: Count = Field(
        default=10, description="Of more commits, the nightly run takes this many."
    )
    margin: Percentage | None = Field(
        default=None, description="Replaces every threshold and resolution. Bisection sets it."
    )
    routine: Literal["cpu", "gpu"] | None = Field(
        default=None, description="`cpu` or `gpu`. The [Rust routine's targets](rust.md) set it."
    )
    asm: bool | None = Field(default=None, description="Overrides every build's `cargo.asm`.")
    cuda: bool | None = Field(default=None, description="Overrides every build's `cargo.cuda`.")
    filter: Pattern | None = Field(
        default=None,
        description="Only the cases where this regular expression is found in `CASE` or "
        "`BENCHMARK/CASE`.",
    )
    env: Variables = Field(
        default={}, description="Variables for both sides' launches. They take no placeholders."
    )
    fresh: bool = Field(default=False, description="`true` measures again, keeping the builds.")
    rebuild: bool = Field(default=False, description="`true` builds and measures again.")
    json_file: str | None = Field(
        default=None, alias="json", description="Copy `comparison.json` to this file."
    )
    markdown: str | None = Field(default=None, description="Copy `report.md` to this file.")
    html: str | None = Field(default=None, description="Copy `report.html` to this file.")
    export: dict[str, str] = Field(
        default={}, description="Further files to write, by [format](exports.md)."
    )
    fail_on_regression: bool = Field(
        default=False,
        description="`true` lets the verdicts set the [exit status](commands.md#abreast-compare).",
    )

    @property
    def wanted_files(self) -> dict[str, str]:
        """By format."""
        named = {"json": self.json_file, "markdown": self.markdown, "html": self.html}
        return {key: name for key, name in named.items() if name is not None} | self.export
