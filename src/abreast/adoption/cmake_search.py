"""Searches for the CMake options with which a project configures and has benchmarks."""

import re
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path

from abreast.adoption import signs
from abreast.adoption.cmake_trial import Trial, configure
from abreast.adoption.proposal import Site

MANIFEST = "CMakeLists.txt"
_MOST_TRIALS = 16
_NEGATION = re.compile(r"(?<![a-z])(no|skip|disable|without)(?![a-z])", re.IGNORECASE)
_PLAIN = re.compile(r".*bench(mark)?(e?s|ing)?", re.IGNORECASE)
_DEVELOPMENT = re.compile(r".*(?<![a-z])(test(s|ing)?|dev(eloper)?(_mode)?|examples?)", re.I)
_INSTALLED_FIRST = "FETCHCONTENT_TRY_FIND_PACKAGE_MODE"

Reasons = dict[str, tuple[str, str]]
"""By option: its value, and why."""


def search(site: Site) -> list[tuple[Trial, Reasons]]:
    """All trials. Of those with benchmarks, the last is the best."""
    tried: list[tuple[Trial, Reasons]] = []
    queue: deque[Reasons] = deque([{name: (value, "") for name, value in site.options.items()}])
    most = 0
    while queue and len(tried) < _MOST_TRIALS:
        reasons = queue.popleft()
        options = {name: value for name, (value, _) in reasons.items()}
        if any(earlier.options == options for earlier, _ in tried):
            continue
        site.say(f"Configuring {Path(site.folder, MANIFEST)} {spelled(options)}")
        trial = configure(site, options)
        if most and not trial.error and len(trial.benchmarks) <= most:
            break
        if trial.error and [*options][-1:] == [_INSTALLED_FIRST] and _is_known(trial.error, tried):
            continue  # It did not help, so it has no place in the config.
        tried.append((trial, reasons))
        if trial.error:
            # An error is mended before anything else is tried.
            queue.extendleft(reversed([reasons | step for step in _around_the_error(trial)]))
        elif trial.benchmarks:
            # A test may hold a stray benchmark, while the real ones are still switched off.
            most, has_asked = len(trial.benchmarks), any(map(_PLAIN.fullmatch, options))
            steps = (
                step for step in _towards_benchmarks(trial) if any(map(_PLAIN.fullmatch, step))
            )
            queue = deque([] if has_asked else [reasons | step for step in steps][:1])
        else:
            queue.extend(reasons | step for step in _towards_benchmarks(trial))
    return tried


def spelled(options: Mapping[str, str]) -> str:
    words = " ".join(f"-D{name}={value}" for name, value in options.items())
    return f"with {words}" if words else "with its defaults"


def _is_known(error: str, tried: list[tuple[Trial, Reasons]]) -> bool:
    return any(trial.error == error for trial, _ in tried)


def _around_the_error(trial: Trial) -> Iterator[Reasons]:
    if trial.failed_to_fetch and _INSTALLED_FIRST not in trial.options:
        yield {_INSTALLED_FIRST: ("ALWAYS", "a download failed, so installed packages serve")}
    for name in trial.guards:
        if name not in trial.options:
            yield {name: (_other_value(trial, name), "CMake fails here without this")}


def _towards_benchmarks(trial: Trial) -> Iterator[Reasons]:
    """The likeliest first. Some projects build their benchmarks with their tests."""
    closed = [
        name
        for name, is_on in trial.switches.items()
        if is_on == bool(_NEGATION.search(name)) and name not in trial.options
    ]
    named = sorted(filter(signs.BENCHMARK_WORD.search, closed), key=len)
    likely = [*filter(_PLAIN.fullmatch, named), *named, *filter(_DEVELOPMENT.fullmatch, closed)]
    for name in dict.fromkeys(likely):
        yield {name: (_other_value(trial, name), "brings in the benchmarks")}


def _other_value(trial: Trial, name: str) -> str:
    return "OFF" if trial.switches[name] else "ON"
