"""Configures the scratch copy once, as a comparison would, and says what came of it."""

import functools
import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from abreast.adoption import cmake_model, signs
from abreast.adoption.cmake_model import Executable
from abreast.adoption.cmake_trace import Trace
from abreast.adoption.proposal import Site
from abreast.builds.system import Context, Folders
from abreast.builds.systems.cmake import CMake, CMakeBuild
from abreast.machines import environment, processes
from abreast.settings.placeholders import Scope, literal

_LONGEST_SECONDS = 600
_ERROR = re.compile(r"(?m)^CMake Error(?: at (.+):(\d+) \(\w+\))?.*\n(?:(?: .*)?\n)*")
_TRUTHS = {
    **dict.fromkeys(["ON", "TRUE", "YES", "Y", "1"], True),
    **dict.fromkeys(["OFF", "FALSE", "NO", "N", "0"], False),
}
_UNDECLARED = re.compile(r"(\w+_)?(BUILD|ENABLE|WITH)_(BENCH|PERF|TEST)[A-Z]*")


@dataclass(frozen=True)
class Trial:
    options: Mapping[str, str]
    switches: dict[str, bool]
    """The project's own options that are on or off."""
    not_found: list[str]
    """The packages that it looked for in vain."""
    executables: list[Executable] = field(default_factory=list)
    error: str | None = None
    guards: list[str] = field(default_factory=list)
    """The switches without which the error would not be reached, innermost first."""
    failed_to_fetch: bool = False

    @property
    def benchmarks(self) -> list[Executable]:
        return [one for one in self.executables if one.harness]

    @property
    def fails_for_benchmarks(self) -> bool:
        return any(signs.BENCHMARK_WORD.search(name) for name in self.guards)


def configure(site: Site, options: Mapping[str, str]) -> Trial:
    folders = Folders(site.root)
    shutil.rmtree(folders.build, ignore_errors=True)
    context = Context(folders, folders.enter(Scope({}, environment.inherited())))
    system = CMakeBuild(CMake(folder=literal(site.folder), options=dict(options)))
    system.compilers(context)  # Names a missing tool.
    system.prepare(context)
    [step], traced = system.configure(context), folders.build / "trace.jsonl"
    argv = [*step.argv, "--trace-expand", "--trace-format=json-v1", f"--trace-redirect={traced}"]
    argv += [f"-DFETCHCONTENT_BASE_DIR={site.root / 'fetched'}"]  # Once for all trials.
    env = {**context.environment, **step.env}
    with tempfile.TemporaryFile(dir=site.root) as log:
        ended = processes.run(argv, cwd=step.cwd, env=env, log=log, timeout=_LONGEST_SECONDS)
        output = environment.redact(processes.tail(log, 2**20), environment.secrets(env))

    @functools.cache
    def is_own(path: Path) -> bool:
        return path.is_relative_to(folders.source) and not signs.is_vendored(
            path.relative_to(folders.source), site.submodules
        )

    trace = Trace.read(traced, is_own)
    cache = signs.text_of([folders.build / "CMakeCache.txt"])
    switches = _switches(trace, dict(re.findall(r"(?m)^([\w.-]+):\w+=(.*)$", cache)))
    not_found = re.findall(r"(?m)^([\w.-]+)_DIR:PATH=.*-NOTFOUND$", cache)
    if not ended.failure:
        return Trial(options, switches, not_found, cmake_model.executables(folders, is_own))
    errors = list(_ERROR.finditer(output))
    places = ((folders.source / site.folder / e[1], int(e[2])) for e in errors if e[1])
    # A download fails within a CMake of its own, which is not traced.
    stack = next(filter(None, (trace.stack(*place) for place in places)), [])
    said = errors[0][0] if errors else f"{output[-1000:]}\ncmake {ended.failure}"
    said = said.replace(f"{folders.source}/", "").replace(f"{site.root}/", "")
    guards = [name for name in dict.fromkeys(trace.guards(stack)) if name in switches]
    is_fetch = any(call.command.startswith("fetchcontent_") for call in stack)
    return Trial(options, switches, not_found, [], said.strip(), guards, is_fetch)


def _switches(trace: Trace, cache: Mapping[str, str]) -> dict[str, bool]:
    undeclared = [word for word in trace.tested() if _UNDECLARED.fullmatch(word)]
    values = {name: cache.get(name, "OFF").upper() for name in [*trace.declared(), *undeclared]}
    return {
        name: _TRUTHS[value]
        for name, value in values.items()
        if value in _TRUTHS and not name.startswith("CMAKE_")
    }
