"""Everything that determines a build, as one key. A stale build is a wrong verdict."""

import functools
import re
from collections.abc import Mapping
from pathlib import Path

from abreast.builds import system_for
from abreast.builds.system import Folders
from abreast.builds.task import build_context
from abreast.config.model import Build
from abreast.config.placeholders import Scope
from abreast.files import digest
from abreast.machines import environment, tools
from abreast.machines.platform import ResolvedPlatform
from abreast.sources.git import Tree
from abreast.sources.sides import Side

ANY_BUILD = Folders(Path("/abreast-build"))
"""Stands for a build's folders before its key, and so its place, is known."""

_READ_BY_TOOLS = re.compile(
    r"CC|CXX|FC|AR|LD|\w*FLAGS\w*|LIBS|LDLIBS|CPATH|\w+_INCLUDE_PATH|(LD_)?LIBRARY_PATH|\w+ROOT|\w*[a-z]\w*_DIR"
    r"|(CMAKE|CUDA|NVCC|HIP|ROCM|PKG_CONFIG|CARGO|RUSTC|RUSTUP|EC_GPU)\w*"
)
_NEVER_AFFECTS_OUTPUT = re.compile(
    r"MAKEFLAGS|CMAKE_BUILD_PARALLEL_LEVEL|CARGO_(BUILD_JOBS|TERM_\w+)"
    r"|\w*_VISIBLE_DEVICES|OMP_\w+"
)
_BUILD_FILES = ("*CMakeLists.txt", "*.cmake", "*akefile", "*.mk", "*.sh", "*meson.build", "*.rs")
_VARIABLE_USE = r'(\$?ENV\{|ifn?def +|\$[({]?|env!\("|var(_os)?\(")[A-Za-z_][A-Za-z0-9_]*'


def recipe_key(recipe: Build, platform: ResolvedPlatform, scope: Scope) -> str:
    """All but the source's part. Raises InputError for a missing tool or placeholder."""
    context = build_context(ANY_BUILD, recipe, platform, scope)
    system, env = system_for(recipe), context.environment
    system.configure(context), system.build(context)  # Finds bad placeholders before any job.
    # The recipe, not its commands: those change with Abreast, which must discard no build.
    settings = recipe.model_dump(mode="json", exclude_defaults=True)
    for name, section in {"cmake": recipe.cmake, "cargo": recipe.cargo}.items():
        # Stored keys mark the aligned builds, not the others.
        if section and settings[name].pop("align", True):
            settings[name]["align"] = True
    used = set(re.findall(r"\$\{?([\w.]+)", str(settings)))
    named = {*used, *recipe.env, *platform.settings.env}
    # What the config spells out counts even if it looks volatile or secret.
    variables = _variables(env, set()) | {name: env[name] for name in named if name in env}
    return digest(
        settings,
        {name: value for name, value in platform.names.items() if name in {*used, "arch"}},
        platform.settings.setup,
        variables,
        tools.compiler_identities(system.compilers(context), env),
        tools.file_identities(system.outside_files(context)),
    )


def build_key(side: Side, recipe_part: str, scope: Scope, site: object) -> str:
    """`site` is the kind of machine that compiles, which -march=native builds depend on."""
    named = set().union(*(_variables_named_in(tree) for tree in side.trees))
    return digest(side.key, recipe_part, _variables(scope.environment, named), site)


def environment_key(scope: Scope) -> str:
    """Of every variable that a build could read: no list of those it does read is complete."""
    return digest(_possibly_read(scope.environment))[:8]


def _variables(env: Mapping[str, str], named: set[str]) -> dict[str, str]:
    return {
        name: value
        for name, value in _possibly_read(env).items()
        if name != "PATH" and (name in named or _READ_BY_TOOLS.fullmatch(name))
    }


def _possibly_read(env: Mapping[str, str]) -> dict[str, str]:
    return {
        k: v for k, v in environment.lasting(env).items() if not _NEVER_AFFECTS_OUTPUT.fullmatch(k)
    }


@functools.cache
def _variables_named_in(tree: Tree) -> frozenset[str]:
    """The variables that a project's own build files read, such as $ENV{USE_AVX}."""
    search = ("grep", "--no-color", "-IEoh", "-e", _VARIABLE_USE, tree.tree, "--", *_BUILD_FILES)
    return frozenset(re.findall(r"(?m)\w+$", tree.git.ask(*search) or ""))
