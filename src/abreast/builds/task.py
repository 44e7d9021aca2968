"""One build of one side on one platform, as planned."""

from dataclasses import dataclass, field
from pathlib import Path

from abreast.builds.recipe import Build
from abreast.builds.system import Context, Folders
from abreast.machines.container import Container
from abreast.machines.platform import ResolvedPlatform
from abreast.settings.placeholders import Scope
from abreast.sources.git import Tree
from abreast.store import Store


@dataclass(frozen=True)
class BuildTask:
    label: str
    root: Path
    trees: list[Tree]
    platform: ResolvedPlatform
    recipe: Build | None
    """None for a benchmark that needs only a checkout."""
    needs: dict[str, Path] = field(default_factory=dict)
    family: str = ""
    """Equal for builds that differ only in their source, and so may share their work."""
    targets: list[str] = field(default_factory=list)
    """Those that the selected benchmarks want of it."""
    is_cached: bool = False

    @property
    def folders(self) -> Folders:
        return Folders(self.root, self.needs)

    @property
    def shares_work(self) -> bool:
        """It is quicker once another of its family is built."""
        return self.is_cached or bool(self.recipe and self.recipe.cargo and self.recipe.cache)

    @property
    def lacks_ccache(self) -> bool:
        return bool(self.recipe and self.recipe.cmake and self.recipe.cache and not self.is_cached)

    @property
    def longest_seconds(self) -> float:
        """That any of its family took. The others may have found more in the cache."""
        return max(self.store.durations(self.family).get("build", [0]))

    @property
    def store(self) -> Store:
        return Store.holding(self.root)

    def container(self, scope: Scope, *folders: Path) -> Container:
        return self.platform.container(scope, self.store.root, *folders)

    def context(self, scope: Scope, jobs: int = 1, folders: Folders | None = None) -> Context:
        """`scope` is the platform's."""
        folders = folders or self.folders
        cache = self.store.compiler_cache if self.is_cached else None
        own = folders.enter(scope).with_names(jobs=jobs)
        own = own.with_variables(self.recipe.env if self.recipe else {})
        gpu = self.platform.settings.gpu
        return Context(folders, own, jobs, gpu.api if gpu else None, self.container(scope), cache)
