"""Turns what CMake's trials showed into a build and its benchmarks."""

import os
import shlex
from collections import defaultdict
from pathlib import PurePath

from abreast.adoption.cmake_diagnosis import diagnosis
from abreast.adoption.cmake_model import Executable
from abreast.adoption.cmake_search import Reasons, search
from abreast.adoption.cmake_trial import Trial
from abreast.adoption.proposal import Explained, NothingFoundError, Proposal, Site, Value
from abreast.reports.formatting import few
from abreast.settings.placeholders import literal

_BUILD = "project"
_MOST_APART = 4
"""More executables of one kind become one benchmark, and so share one budget."""


def propose(site: Site) -> Proposal:
    tried = search(site)
    for trial, reasons in reversed(tried):
        if trial.benchmarks:
            proposal = _proposal(site, trial, reasons, trial.benchmarks)
            if others := [one.target for one in _unknown(trial)]:
                proposal.notes.append(f"No harness that Abreast knows is used by {few(others)}.")
            return proposal
    # What fails to configure probably holds the benchmarks, so its error comes before a guess.
    if not any(trial.fails_for_benchmarks for trial, _ in tried):
        for trial, reasons in tried:
            if unknown := _unknown(trial):
                proposal = _proposal(site, trial, reasons, unknown)
                proposal.unread = list(proposal.benchmarks)
                return proposal
    raise NothingFoundError("\n".join(diagnosis(site, [trial for trial, _ in tried])))


def _unknown(trial: Trial) -> list[Executable]:
    return [one for one in trial.executables if one.is_named_a_benchmark and not one.harness]


def _proposal(site: Site, trial: Trial, reasons: Reasons, chosen: list[Executable]) -> Proposal:
    cmake: dict[str, Value] = {} if site.folder == "." else {"folder": literal(site.folder)}
    if reasons:
        cmake["options"] = {name: Explained(*reason) for name, reason in reasons.items()}
    proposal = Proposal(builds={_BUILD: {"cmake": cmake}})
    if api := next((one.gpu_api for one in chosen if one.gpu_api), None):
        gpu = Explained(
            {"api": api}, "its architecture is asked of the GPU, unless given as 'arch'"
        )
        proposal.settings["platforms"] = {"gpu": {"gpu": gpu}}
    kinds: defaultdict[tuple[str, str | None], list[Executable]] = defaultdict(list)
    for one in chosen:
        kinds[one.path.rpartition("/")[0], one.harness].append(one)
    for (folder, harness), group in kinds.items():
        glob = _glob(group, trial.executables)
        name = _free_name(folder.rpartition("/")[2], proposal, chosen)
        entries = [(name, glob, group)] if glob else [(e.target, e.path, [e]) for e in group]
        for key, path, programs in entries:
            is_plain = shlex.quote(rest := path.partition("/")[2].replace("*", "")) == rest
            proposal.benchmarks[key] = {
                "build": _BUILD,
                "harness": harness or "regex",
                "command": path if is_plain or not rest else [path],
                "targets": [one.target for one in programs],
            }
            if any(one.reads_arguments for one in programs):
                hint = "it reads arguments of its own: list any that it needs here"
                proposal.benchmarks[key]["args"] = Explained([], hint)
    return proposal


def _glob(group: list[Executable], everything: list[Executable]) -> str | None:
    """For the paths of a large group, if one matches no other executable."""
    if len(group) <= _MOST_APART:
        return None
    paths = [one.path for one in group]
    start = os.path.commonprefix(paths)  # noqa: RUF071 (part of a name counts too)
    end = os.path.commonprefix([path[len(start) :][::-1] for path in paths])[::-1]  # noqa: RUF071
    glob = f"{start}*{end}"
    matches = [one for one in everything if PurePath(one.path).match(glob)]
    return glob if len(matches) == len(group) else None


def _free_name(folder: str, proposal: Proposal, chosen: list[Executable]) -> str:
    name = "benchmarks" if folder.startswith("$") or folder == "bin" else folder
    while name in {*proposal.benchmarks, *(one.target for one in chosen)}:
        name += "+"
    return name
