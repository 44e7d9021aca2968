"""One build of one side on one platform, as planned."""

from dataclasses import dataclass
from pathlib import Path

from abreast.builds.system import Context, Folders
from abreast.config.model import Build
from abreast.config.placeholders import Scope
from abreast.machines.platform import ResolvedPlatform
from abreast.sources.git import Tree


@dataclass(frozen=True)
class BuildTask:
    label: str
    root: Path
    trees: list[Tree]
    platform: ResolvedPlatform
    recipe: Build | None
    """None for a benchmark that needs only a checkout."""

    @property
    def folders(self) -> Folders:
        return Folders(self.root)


def build_context(
    folders: Folders, recipe: Build, platform: ResolvedPlatform, scope: Scope, jobs: int = 1
) -> Context:
    gpu = platform.settings.gpu
    scope = folders.enter(scope).with_names(jobs=jobs).with_variables(recipe.env)
    return Context(folders, scope, jobs, gpu.api if gpu else None)
