"""Gives the token to git, and to nothing else."""

import base64
import os
import re
from collections.abc import Mapping

from abreast.github import runner
from abreast.machines import environment

# Through the files that some of these name, a build could steer the steps after it.
_RUNNERS_OWN = re.compile(
    r"(ACTIONS|INPUT|STATE)_.*|GITHUB_(ENV|PATH|OUTPUT|STATE|STEP_SUMMARY|EVENT_PATH)"
    r"|(GH|GITHUB)_\w*TOKEN|GIT_CONFIG_(COUNT|PARAMETERS|KEY_\d+|VALUE_\d+)|ABREAST_REQUEST"
)
_SHARED = re.compile(r"S?CCACHE_\w+|CMAKE_\w+_LAUNCHER|KRB5CCNAME")
_TOKEN = re.compile(r"\b(gh[pousr]|github_pat)_\w{20,}")


def lend_to_git() -> None:
    """By the environment, since a file would outlast this process and `ps` shows arguments."""
    login = base64.b64encode(f"x-access-token:{runner.variable('GITHUB_TOKEN')}".encode()).decode()
    number = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    os.environ |= {
        "GIT_CONFIG_COUNT": str(number + 1),
        f"GIT_CONFIG_KEY_{number}": f"http.{runner.variable('GITHUB_SERVER_URL')}/.extraheader",
        f"GIT_CONFIG_VALUE_{number}": f"Authorization: Basic {login}",
        "GIT_TERMINAL_PROMPT": "0",
    }


def without_token(variables: Mapping[str, str]) -> dict[str, str]:
    """Under whichever name a workflow has put it."""
    return {
        name: value
        for name, value in variables.items()
        if not _RUNNERS_OWN.fullmatch(name) and not _TOKEN.search(value)
    }


def for_strangers(variables: Mapping[str, str]) -> dict[str, str]:
    """And without what leads to a cache that others read. Cargo's files may name a wrapper too."""
    kept = environment.keepable(variables).items()
    own = {k: v for k, v in kept if v is not None and not _SHARED.fullmatch(k)}
    return own | {"RUSTC_WRAPPER": "", "RUSTC_WORKSPACE_WRAPPER": ""}
