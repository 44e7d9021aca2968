"""Joins config files and command-line settings into one checked config."""

import graphlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from abreast.config.defaults import with_defaults
from abreast.config.model import Config
from abreast.errors import InputError, did_you_mean
from abreast.harnesses import HARNESSES
from abreast.settings.document import Blank, Document
from abreast.verdicts.table import SIDES

DEFAULT_FILE = Path("config/config.yaml")
MAX_CHAIN = 50
_COMMAND_LINE = "command line"
_YAML_KEYS = ("platforms", "builds", "benchmarks", "verdict", "slurm", "history", "github")
_REPEATABLE_KEYS = ("platform", "benchmark", "variant")
_PAIR_KEYS = {"env": "NAME=VALUE", "export": "FORMAT=FILE"}
_CONTRAST_KEY = re.compile(r"(baseline|candidate)_(variant|platform)")
_ADVICE = {
    "missing": "this key is required. Add it.",
    "too_short": "this is empty. Give at least one entry.",
    "too_long": "this has more than {max_length} entries. Drop some.",
    "string_too_long": "this name has more than {max_length} characters. Shorten it.",
    "string_type": "expected one value, not a list or a mapping. If it is text, put it in quotes.",
    "list_type": "expected a list, like [one, two].",
    "dict_type": "expected a mapping, like {name: value}. Mind the space after the colon.",
    "model_type": "expected a mapping, like {key: value}. Mind the space after the colon.",
    "bool_parsing": "'{input}' is neither true nor false. Write one of those.",
    "int_parsing": "'{input}' is not a whole number. Write one, like 2.",
}


@dataclass(frozen=True)
class LoadedConfig:
    config: Config
    document: Document
    files: list[Path]
    settings: Sequence[str] = ()


def load(
    files: Sequence[Path], settings: Sequence[str] = (), *, is_optional: bool = False
) -> LoadedConfig:
    """`settings` are `key=value` exactly as typed; they override the files."""
    pairs = [
        (key.replace("-", "_"), value) for key, _, value in (s.partition("=") for s in settings)
    ]
    named = [*files, *(Path(value) for key, value in pairs if key == "configfile")]
    needs_none = not DEFAULT_FILE.exists() and (is_optional or Path("Cargo.toml").exists())
    paths = named or ([] if needs_none else [DEFAULT_FILE])
    document = Document(origins={(): str(DEFAULT_FILE)})
    for path in paths:
        document.add_file(path)
    for key, value in pairs:
        if key != "configfile":
            _apply(document, key, value, pairs)
    try:
        config = Config.model_validate(document.data)
    except ValidationError as error:
        messages = (str(_explain(document, details)) for details in error.errors()[:10])
        raise InputError("\n".join(messages)) from None
    config = with_defaults(config)
    _check_references(config, document)
    return LoadedConfig(config, document, paths, settings)


def is_setting(key: str) -> bool:
    key = key.replace("-", "_")
    return key in ("configfile", *Config.typed_keys()) or bool(_CONTRAST_KEY.fullmatch(key))


def _apply(document: Document, key: str, value: str, pairs: list[tuple[str, str]]) -> None:
    if key in _YAML_KEYS or (key in _PAIR_KEYS and value.startswith("{")):
        document.add_yaml(key, value, _COMMAND_LINE)
    elif key in _REPEATABLE_KEYS:
        document.add_value(key, [v for k, v in pairs if k == key], _COMMAND_LINE)
    elif key in _PAIR_KEYS:
        name, equals, text = value.partition("=")
        if not equals:
            raise InputError(
                f"{_COMMAND_LINE}: {key}: '{value}' has no value. Write {_PAIR_KEYS[key]}."
            )
        document.add_value(key, {name: text}, _COMMAND_LINE)
    elif key in SIDES:
        _set_side(document, key, "revision", value)
    elif contrast := _CONTRAST_KEY.fullmatch(key):
        _set_side(document, contrast[1], contrast[2], value)
    else:
        document.add_value(key, value, _COMMAND_LINE)
    benchmarks = document.data.get("benchmarks")
    if key in ("budget", "timeout") and isinstance(benchmarks, dict):
        # The command line also beats a benchmark's own setting.
        for benchmark in benchmarks.values():
            if isinstance(benchmark, dict):
                benchmark.pop(key, None)


def _set_side(document: Document, side: str, key: str, value: str) -> None:
    earlier = document.data.pop(side, None)
    is_text = isinstance(earlier, str) and not isinstance(earlier, Blank)
    settings = earlier if isinstance(earlier, dict) else {"revision": earlier} if is_text else {}
    if key == "revision":  # The config's patch was made for the config's revision.
        settings.pop("patch", None)
    document.add_value(side, {**settings, key: value}, _COMMAND_LINE)
    document.origins[side, key] = _COMMAND_LINE


def _explain(document: Document, details: ErrorDetails) -> InputError:
    path, context = details["loc"], details.get("ctx", {})
    if details["type"] == "at_key":
        return document.error((*path, context["key"]), context["message"])
    if details["type"] == "value_error":
        return document.error(path, str(context["error"]))
    if details["type"] in _ADVICE:
        facts = {**context, "input": details["input"]}
        advice = re.sub(r"{(\w+)}", lambda name: str(facts[name[1]]), _ADVICE[details["type"]])
        return document.error(path, advice)
    return document.error(path, f"{details['msg']}, not '{details['input']}'.")


def _check_needs(config: Config, document: Document) -> None:
    for name, build in config.builds.items():
        for needed in build.needs:
            if needed not in config.builds:
                advice = did_you_mean(needed, config.builds)
                raise document.error(("builds", name, "needs"), f"no build '{needed}'. {advice}")
    needs = {name: build.needs for name, build in config.builds.items()}
    depths: dict[str, int] = {}
    try:
        for name in graphlib.TopologicalSorter(needs).static_order():
            depths[name] = 1 + max((depths[needed] for needed in needs[name]), default=0)
            if depths[name] > MAX_CHAIN:
                message = f"more than {MAX_CHAIN} builds need one another in turn. Join some."
                raise document.error(("builds", name, "needs"), message)
    except graphlib.CycleError as error:
        circle = error.args[1]
        message = f"these need each other: {', '.join(circle[1:])}. Break the circle."
        raise document.error(("builds", circle[0], "needs"), message) from None


def _check_references(config: Config, document: Document) -> None:
    _check_needs(config, document)
    for name, benchmark in config.benchmarks.items():
        path = ("benchmarks", name)
        if benchmark.build is not None and benchmark.build not in config.builds:
            advice = (
                did_you_mean(benchmark.build, config.builds)
                if config.builds
                else "Describe it under 'builds'."
            )
            raise document.error((*path, "build"), f"no build '{benchmark.build}'. {advice}")
        uses_cargo = benchmark.build is not None and config.builds[benchmark.build].cargo
        if benchmark.targets and not (benchmark.build and config.builds[benchmark.build].cmake):
            raise document.error((*path, "targets"), "only a CMake build has targets. Remove it.")
        names_program = benchmark.command or benchmark.ctest
        if names_program and "harness" not in benchmark.model_fields_set:
            raise document.error((*path, "harness"), _ADVICE["missing"])
        if not (names_program or uses_cargo or HARNESSES[benchmark.harness].default_command):
            raise document.error(path, "nothing to run. Add a 'command', or a cargo 'build'.")
