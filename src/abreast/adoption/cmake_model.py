"""Reads the executables of a configured project from CMake's file API."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abreast.adoption import signs
from abreast.builds.system import Folders
from abreast.builds.systems.cmake import code_models
from abreast.settings.placeholders import literal

_GPU_APIS = {"CUDA": "cuda", "HIP": "rocm"}
_HARNESS_LIBRARIES = ("benchmark", "Catch2", "nvbench")


@dataclass(frozen=True)
class Executable:
    target: str
    path: str
    """With a placeholder for its side's folder."""
    harness: str | None
    is_named_a_benchmark: bool
    gpu_api: str | None
    reads_arguments: bool
    """Of its own, beside its harness's."""


def executables(folders: Folders, is_own: Callable[[Path], bool]) -> list[Executable]:
    """The project's own, without those of the dependencies that it carries or fetches."""
    [(reply, model), *_] = code_models(folders.build)
    top, [kind, *_] = Path(model["paths"]["source"]), model["configurations"]
    targets = {t["id"]: json.loads((reply / t["jsonFile"]).read_bytes()) for t in kind["targets"]}
    # A copy of a harness brings benchmarks of its own, whatever its folder is called.
    copies = {
        one["projectIndex"]
        for one in kind["targets"]
        if one["name"] in _HARNESS_LIBRARIES and "LIBRARY" in targets[one["id"]]["type"]
    } - {0}
    found = []
    for target in (targets[t["id"]] for t in kind["targets"] if t["projectIndex"] not in copies):
        folder = Path(os.path.normpath(top / target["paths"]["source"]))
        if target["type"] == "EXECUTABLE" and is_own(folder):
            needed = (targets.get(one["id"]) for one in target.get("dependencies", []))
            parts = [target, *(one for one in needed if one and one["type"] == "OBJECT_LIBRARY")]
            paths = (Path(os.path.normpath(top / one)) for p in parts for one in _compiled(p))
            found.append(_executable(target, [*filter(is_own, paths)], folders))
    return sorted(found, key=lambda one: one.target)


def _executable(target: dict[str, Any], sources: list[Path], folders: Folders) -> Executable:
    places = [target["name"], *(str(path.relative_to(folders.source)) for path in sources[:1])]
    is_named, text = any(map(signs.BENCHMARK_WORD.search, places)), signs.text_of(sources)
    harness = signs.harness_in(text, "cpp") or (_linked_harness(target) if is_named else None)
    languages = (group["language"] for group in target.get("compileGroups", []))
    api = next((_GPU_APIS[one] for one in languages if one in _GPU_APIS), None)
    path = _path(target, folders)
    return Executable(target["name"], path, harness, is_named, api, "argv[1]" in text)


def _compiled(target: dict[str, Any]) -> list[str]:
    """Not its headers, among which may be a whole harness."""
    return [one["path"] for one in target.get("sources", []) if "compileGroupIndex" in one]


def _linked_harness(target: dict[str, Any]) -> str | None:
    """For sources that reach Google Benchmark only through a header of the project's."""
    linked = (one["fragment"] for one in target.get("link", {}).get("commandFragments", []))
    names = {Path(one.strip('"')).name.partition(".")[0] for one in linked}
    return "google-benchmark" if names & {"libbenchmark", "-lbenchmark"} else None


def _path(target: dict[str, Any], folders: Folders) -> str:
    path = Path(os.path.normpath(folders.build / target["artifacts"][0]["path"]))
    for name, folder in {"build": folders.build, "source": folders.source}.items():
        if path.is_relative_to(folder):
            return f"${{{name}}}/{literal(str(path.relative_to(folder)))}"
    is_beside = path.is_relative_to(folders.root)
    return (
        f"${{build}}/../{literal(str(path.relative_to(folders.root)))}" if is_beside else str(path)
    )
