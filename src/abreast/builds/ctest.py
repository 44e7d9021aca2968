"""Asks CTest how a build's tests are started, so that Abreast can launch them itself."""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from abreast.builds.system import Program
from abreast.errors import InputError
from abreast.machines.container import Container
from abreast.settings.values import Section


class CTest(Section):
    short_for = "label"

    label: str | None = Field(default=None, description="A regular expression for their labels.")
    name: str | None = Field(default=None, description="A regular expression for their names.")
    folder: str = Field(default=".", description="The tests' folder within the build.")


def tests(
    folder: Path, settings: CTest, env: Mapping[str, str], container: Container
) -> dict[str, Program]:
    """Those that were built. Disabled ones count: that is how projects keep benchmarks apart."""
    argv = ["ctest", "--show-only=json-v1", "--build-config", "Release"]
    argv += ["--fixture-exclude-any", ".*"]
    argv += ["--label-regex", settings.label] if settings.label else []
    argv += ["--tests-regex", settings.name] if settings.name else []
    argv, outer = container.around(argv, folder, env)
    try:
        done = subprocess.run(argv, cwd=folder, env=outer, capture_output=True, check=True)
        listed = json.loads(done.stdout)["tests"]
    except (OSError, subprocess.CalledProcessError, ValueError):
        raise InputError(f"ctest lists no tests in {folder}. Try 'ctest -N' there.") from None
    return {test["name"]: _test(test, folder, env) for test in listed if test.get("command")}


def _test(test: dict[str, Any], folder: Path, inherited: Mapping[str, str]) -> Program:
    properties = {one["name"]: one["value"] for one in test.get("properties", [])}
    env = dict(entry.partition("=")[::2] for entry in properties.get("ENVIRONMENT", []))
    for change in properties.get("ENVIRONMENT_MODIFICATION", []):
        name, _, rest = change.partition("=")
        operation, _, value = rest.partition(":")
        before = env.get(name, inherited.get(name, ""))
        joiner = {"path": os.pathsep, "cmake": ";"}.get(operation.partition("_")[0], "")
        parts = {"append": [before, value], "prepend": [value, before], "set": [value]}
        if (kind := operation.rpartition("_")[2]) not in parts:
            raise InputError(f"the test {test['name']} uses '{operation}'. Give it a 'command'.")
        env[name] = joiner.join(filter(None, parts[kind]))
    return Program(test["command"], Path(properties.get("WORKING_DIRECTORY", folder)), env)
