"""The keys that say how to build. Their values make up a build's key in the store."""

from typing import Self

from pydantic import Field, model_validator

from abreast.config.values import CommandText, Section, Variables, Words, problem_at

_FOLDER = "The project's folder within the source."
_ALIGN = (
    "[Align functions](verdicts.md#code-layout) to 64 bytes, so that an edit seldom moves the "
    "timings of other code. `false` builds exactly as the project would."
)


class CMake(Section):
    options: dict[str, str] = Field(
        default={},
        description="Cache variables, without `-D`; names may hold placeholders too. "
        "`CMAKE_BUILD_TYPE` is `Release` unless set here or by the preset.",
    )
    targets: Words = Field(default=[], description="Build only these.")
    folder: str = Field(default=".", description=_FOLDER)
    preset: str | None = Field(
        default=None,
        description="A configure preset. The build folder, the architectures and `options` "
        "replace its own.",
    )
    install: bool = Field(default=False, description="`true` installs to `${install}`.")
    align: bool = Field(default=True, description=_ALIGN)


class Cargo(Section):
    features: Words = Field(default=[], description="As for `cargo bench`.")
    x86_features: Words = Field(default=[], description="Further features, for x86-64 only.")
    asm: bool | None = Field(
        default=None, description="`true` or `false` overrides [this feature](rust.md#features)."
    )
    cuda: bool | None = Field(
        default=None, description="`true` or `false` overrides [this feature](rust.md#features)."
    )
    default_features: bool = Field(default=True, description="`false` is `--no-default-features`.")
    package: str | None = Field(default=None, description="As for `cargo bench`.")
    benches: Words = Field(default=[], description="Build only these.")
    folder: str = Field(default=".", description=_FOLDER)
    align: bool = Field(default=True, description=_ALIGN)


class Build(Section):
    cmake: CMake | None = Field(
        default=None, description="Build with CMake, and with Ninja if it is there."
    )
    cargo: Cargo | None = Field(
        default=None,
        description="Build with cargo. Commit `Cargo.lock`, or sides built on different days may "
        "get different dependencies.",
    )
    shell: CommandText | None = Field(
        default=None, description="Build with this [command](config.md#commands), in `${source}`."
    )
    after: CommandText | None = Field(
        default=None, description="A command to run in `${source}` after building and installing."
    )
    needs: Words = Field(
        default=[], description="[Builds that come first](builds.md#builds-that-need-others)."
    )
    source: str | None = Field(
        default=None, description="Its own repository or folder, the same for both sides."
    )
    revision: str | None = Field(
        default=None,
        description="Of its own `source`. Default: as for a [candidate](config.md#sides).",
    )
    cache: bool = Field(
        default=True,
        description="`false` shares no [work](builds.md#what-is-reused) with other builds.",
    )
    env: Variables = Field(default={}, description="Variables, only while building.")

    @model_validator(mode="after")
    def _one_system(self) -> Self:
        if [self.cmake, self.cargo, self.shell].count(None) != 2:
            raise ValueError("give exactly one of 'cmake', 'cargo' and 'shell'.")
        if self.revision and not self.source:
            raise problem_at("revision", "only a build with its own 'source' is pinned. Add one.")
        return self
