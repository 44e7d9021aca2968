"""Everything that determines a build, as one key. A stale build is a wrong verdict."""

import functools
import re
from collections.abc import Iterable, Mapping

from abreast.builds.system import Context
from abreast.builds.task import BuildTask
from abreast.files import digest
from abreast.machines import environment, tools
from abreast.settings.placeholders import Scope
from abreast.sources.git import Tree
from abreast.sources.sides import Side

_READ_BY_TOOLS = re.compile(
    r"CC|CXX|FC|AR|LD|\w*FLAGS\w*|LIBS|LDLIBS|CPATH|\w+_INCLUDE_PATH|(LD_)?LIBRARY_PATH|\w+ROOT|\w*[a-z]\w*_DIR"
    r"|(CMAKE|CUDA|NVCC|HIP|ROCM|PKG_CONFIG|CARGO|RUSTC|RUSTUP|EC_GPU|OMPI|MPICH|ACPP)\w*"
)
_NEVER_AFFECTS_OUTPUT = re.compile(
    r"MAKEFLAGS|CMAKE_BUILD_PARALLEL_LEVEL|CARGO_(BUILD_JOBS|TERM_\w+)"
    r"|\w*_VISIBLE_DEVICES|OMP_\w+"
)
_CMAKE_FILES = ("*CMakeLists.txt", "*.cmake", "*Presets.json")
_BUILD_FILES = (*_CMAKE_FILES, "*akefile", "*.mk", "*.sh", "*meson.build", "*.rs")
_VARIABLE_USE = r'(\$?ENV\{|\$p?env\{|ifn?def +|\$[({]?|env!\("|var(_os)?\(")[A-Za-z_][A-Za-z0-9_]*'
_COMPILER_CHOICE = (
    r'(set *\( *|SET *\( *|")(CMAKE_[A-Za-z]+_COMPILER|CC|CXX|CUDACXX)(" *:)? +"?[-+./A-Za-z0-9_]+'
)


def recipe_key(task: BuildTask, context: Context) -> str:
    """All but the source's part. Raises InputError for a missing tool or placeholder."""
    assert task.recipe
    recipe, platform = task.recipe, task.platform
    system, env = recipe.system, context.environment
    # Finds bad placeholders before any job.
    system.configure(context), system.build(context)
    after = tools.named_programs(context.scope.command(recipe.after or []).words, env)
    # The recipe, not its commands: those change with Abreast, which must discard no build.
    settings = recipe.model_dump(mode="json", exclude_defaults=True, exclude={"source", "revision"})
    for name, section in {"cmake": recipe.cmake, "cargo": recipe.cargo}.items():
        # Stored keys mark the aligned builds, not the others.
        if section and settings[name].pop("align", True):
            settings[name]["align"] = True
    if recipe.cmake:
        settings["cmake"]["is_cached"] = task.is_cached  # It changes __FILE__.
    used = set(re.findall(r"\$\{?([\w.]+)", str(settings)))
    named = {*used, *recipe.env, *platform.settings.env}
    # What the config spells out counts even if it looks volatile or secret.
    variables = _variables(env, set()) | {name: env[name] for name in named if name in env}
    return digest(
        settings,
        {name: value for name, value in platform.names.items() if name in {*used, "arch"}},
        platform.settings.setup,
        variables,
        _compiler_identities(system.compilers(context), context),
        tools.file_identities([*system.outside_files(context), *after]),
        *([tools.image_identity(context.container)] if context.container else []),
    )


def build_key(side: Side, recipe_part: str, scope: Scope, site: object) -> str:
    """`site` is the kind of machine that compiles, which -march=native builds depend on."""
    named = set().union(*(_variables_named_in(tree) for tree in side.trees))
    return digest(side.key, recipe_part, _variables(scope.environment, named), site)


def own_compilers(side: Side, context: Context) -> dict[str, object]:
    """The identities of those that a project's presets and toolchain files choose."""
    return _compiler_identities(
        [n for tree in side.trees for n in compilers_named_in(tree)], context
    )


def environment_key(scope: Scope) -> str:
    """Of every variable that a build could read: no list of those it does read is complete."""
    return digest(_possibly_read(scope.environment))[:8]


@functools.cache
def compilers_named_in(tree: Tree) -> list[str]:
    return sorted(set(re.findall(r"(?m)[-+./\w]+$", _search(tree, _COMPILER_CHOICE, _CMAKE_FILES))))


def _compiler_identities(names: Iterable[str], context: Context) -> dict[str, object]:
    return tools.compiler_identities(context.container, list(names), context.environment)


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
    return frozenset(re.findall(r"(?m)\w+$", _search(tree, _VARIABLE_USE, _BUILD_FILES)))


def _search(tree: Tree, pattern: str, files: Iterable[str]) -> str:
    return tree.git.ask("grep", "--no-color", "-IEoh", "-e", pattern, tree.tree, "--", *files) or ""
