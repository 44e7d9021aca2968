"""The environment that builds and benchmarks inherit, and which parts of it count."""

import json
import os
import re
import sysconfig
from collections.abc import Iterable, Mapping

# Snakemake sets these to a job's thread count, which would silently change a benchmark.
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "GOTO_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)
# Git sets these for hooks, where they would point every git command at the user's repository.
_GIT_LOCATIONS = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY)")
_CARRIER = "ABREAST_CARRIED"
_SECRET = re.compile(
    r"TOKEN(?!S|IZ)|SECRET|PASSW|CREDENTIAL|AUTH(?!OR)|(API|ACCESS|PRIVATE)_?KEY|_(PAT|PASS)$", re.I
)
_RECORDED = re.compile(
    r"OMP_(NUM_THREADS|PROC_BIND|PLACES|SCHEDULE|DYNAMIC|WAIT_POLICY|STACKSIZE|THREAD_LIMIT"
    r"|MAX_ACTIVE_LEVELS|TARGET_OFFLOAD)|GOMP_(CPU_AFFINITY|SPINCOUNT)|KMP_(AFFINITY|BLOCKTIME|HW_SUBSET)"
    r"|(MKL|OPENBLAS|RAYON|KOKKOS)_NUM_THREADS|(CUDA|ROCR|HIP)_VISIBLE_DEVICES|ZE_AFFINITY_MASK"
    r"|CUDA_(DEVICE_ORDER|MODULE_LOADING|LAUNCH_BLOCKING|ARCH)|EC_GPU_FRAMEWORK"
    r"|ONEAPI_DEVICE_SELECTOR|ACPP_VISIBILITY_MASK|HSA_XNACK|LOADEDMODULES"
)
SHORTEST_SECRET = 6
_URL_CREDENTIALS = re.compile(r'(?<=://)[^/\s"]+@')
_VOLATILE = re.compile(
    r"_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|DISPLAY|WINDOWID|STY|WINDOW|PS\d|MAIL|HOSTNAME"
    r"|(NO_|FORCE_|CLI|LS_)?COLOR\w*|TMP|TEMP|(TMP|TEMP)DIR|KRB5CCNAME|XAUTHORITY"
    r"|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|BUILD_(ID|NUMBER|TAG|URL|DISPLAY_NAME)"
    r"|VIRTUAL_ENV_PROMPT|PYTEST_CURRENT_TEST|\w*_SESSION(_\w+)?"
    r"|(ABREAST|SNAKEMAKE|SLURM|SLURMD|SBATCH|SRUN|SSH|TERM|TMUX|XDG|DBUS|GNOME|GPG|WAYLAND|KITTY"
    r"|KONSOLE|ALACRITTY|WEZTERM|ITERM|VSCODE|DIRENV|HYPERFINE|GITHUB|RUNNER|ACTIONS|CI)(_\w*)?"
)


def carry_to_jobs(overrides: Mapping[str, str], saved: Mapping[str, str] | None = None) -> None:
    """Hands jobs what they need of the user's environment, without putting it in a file."""
    threads = {name: os.environ[name] for name in _THREAD_VARIABLES if name in os.environ}
    os.environ[_CARRIER] = json.dumps(
        {"threads": threads, "overrides": dict(overrides), "saved": dict(saved or {})}
    )


def overrides(*, saved: bool = False) -> dict[str, str]:
    """The variables given with --env: now, or when the baseline was saved."""
    carried = json.loads(os.environ.get(_CARRIER, "{}"))
    return dict(carried.get("saved" if saved else "overrides", {}))


def inherited() -> dict[str, str]:
    """The environment as the user started Abreast in it."""
    variables = {k: v for k, v in os.environ.items() if not _GIT_LOCATIONS.fullmatch(k)}
    if carried := variables.pop(_CARRIER, None):
        variables = {k: v for k, v in variables.items() if k not in _THREAD_VARIABLES}
        variables |= json.loads(carried)["threads"]
    # CMake and Ninja installed beside Abreast serve where the machine has none.
    search_path = [*os.get_exec_path(variables), sysconfig.get_path("scripts")]
    return variables | {"PATH": os.pathsep.join(dict.fromkeys(search_path))}


def lasting(variables: Mapping[str, str]) -> dict[str, str]:
    """Without the variables that differ between two logins, terminals or CI runs."""
    return {
        k: v for k, v in variables.items() if not _VOLATILE.fullmatch(k) and not is_secret(k, v)
    }


def worth_recording(variables: Mapping[str, str]) -> dict[str, str]:
    """By a list of what is allowed: no list of what is secret is complete."""
    allowed = {k: v for k, v in variables.items() if _RECORDED.fullmatch(k)}
    return {name: redact(allowed[name], secrets(variables)) for name in sorted(allowed)}


def is_secret(name: str, value: str) -> bool:
    """Workloads have tokens and keys too, but theirs are numbers and short words."""
    return len(value) >= SHORTEST_SECRET and not is_number(value) and may_be_secret(name, value)


def may_be_secret(name: str, value: str) -> bool:
    """Enough to keep a value from being shown, where hiding too much costs nothing."""
    return bool(_SECRET.search(name)) or (name.upper().endswith("_KEY") and len(value) >= 16)


def shown(variables: Mapping[str, str]) -> dict[str, str]:
    """One variable's value may hold another's secret."""
    known = secrets({**os.environ, **variables}) if variables else []
    return {k: "***" if may_be_secret(k, v) else redact(v, known) for k, v in variables.items()}


def keepable(variables: Mapping[str, str]) -> dict[str, str | None]:
    """With None for each value that holds a secret."""
    known = secrets({**os.environ, **variables})
    return {
        name: value if redact(value, known) == value else None for name, value in variables.items()
    }


def is_number(value: str) -> bool:
    return bool(re.fullmatch(r"[\d.]+", value))


def without_credentials(text: str) -> str:
    return _URL_CREDENTIALS.sub("", text) if "://" in text else text


def secrets(variables: Mapping[str, str]) -> list[str]:
    """The values to remove from text. Removing shorter ones would mangle it."""
    return [v for k, v in variables.items() if len(v) >= SHORTEST_SECRET and may_be_secret(k, v)]


def redact(text: str, values: Iterable[str]) -> str:
    """Output that is fit to keep and to show."""
    for value in values:
        text = text.replace(value, "***")
    return without_credentials(text)
