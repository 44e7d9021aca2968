"""Builds, made in place in the store. Each build system is one file."""

from abreast.builds.cargo import CargoBuild
from abreast.builds.cmake import CMakeBuild
from abreast.builds.shell import ShellBuild
from abreast.builds.system import BuildSystem
from abreast.config.model import Build


def system_for(recipe: Build) -> BuildSystem:
    if recipe.cmake:
        return CMakeBuild(recipe.cmake)
    if recipe.cargo:
        return CargoBuild(recipe.cargo)
    return ShellBuild(recipe.shell or [])
