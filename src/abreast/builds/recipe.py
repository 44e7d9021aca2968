"""The keys that say how to build. Their values make up a build's key in the store."""

from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, create_model, model_validator

from abreast.builds.system import BuildSystem
from abreast.builds.systems.cargo import Cargo
from abreast.builds.systems.cmake import CMake
from abreast.discovery import classes_in
from abreast.settings.values import CommandText, Section, Variables, Words, problem_at

SYSTEMS = {one.key: one for one in classes_in("abreast.builds.systems", BuildSystem)}


class _Recipe(Section):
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
        if len(self._chosen) != 1:
            *keys, last = map(repr, SYSTEMS)
            raise ValueError(f"give exactly one of {', '.join(keys)} and {last}.")
        if self.revision and not self.source:
            raise problem_at("revision", "only a build with its own 'source' is pinned. Add one.")
        return self

    @property
    def system(self) -> BuildSystem:
        [key] = self._chosen
        return SYSTEMS[key](getattr(self, key))

    @property
    def _chosen(self) -> list[str]:
        return [key for key in SYSTEMS if getattr(self, key) is not None]


if TYPE_CHECKING:

    class Build(_Recipe):
        """With the two systems that planning knows more about."""

        cmake: CMake | None = None
        cargo: Cargo | None = None

else:
    _keys: dict[str, Any] = {
        key: (system.__annotations__["settings"] | None, Field(None, description=system.about))
        for key, system in SYSTEMS.items()
    }
    Build = create_model("Build", __base__=_Recipe, __module__=__name__, **_keys)
