"""Confines strangers' code with bubblewrap: it reads the system, and writes only where allowed."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from pydantic import BaseModel

from abreast import SNAKEFILE
from abreast.errors import InputError
from abreast.machines import tools

FOR_JOBS = "ABREAST_SANDBOX"
"""Holds the sandbox that Slurm jobs enter."""
SCRATCH = Path("/var/tmp")
_SOCKET_FOLDERS = (Path("/tmp"), Path("/run"))
_DEVICES = ("nvidia*", "kfd", "dri", "dxg", "infiniband")
_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH", "CPATH")
_MIXED_PREFIXES = (".local", ".cargo")


class Sandbox(BaseModel):
    hidden: list[Path]
    """Each is replaced by an empty folder that ends with the sandbox."""
    readable: list[Path] = []
    writable: list[Path] = []
    reaches_slurm: bool = False
    """Only for Abreast's own process: a job that it submits starts outside."""

    def prefix(self) -> list[str]:
        words = ["bwrap", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent"]
        words += ["--new-session", "--ro-bind", "/", "/", "--dev", "/dev"]
        hidden = [*self.hidden, SCRATCH]
        # That process must see Slurm's sockets, and leave behind the one that cancels its jobs.
        if not self.reaches_slurm:
            hidden += _SOCKET_FOLDERS
            words += ["--unshare-pid", "--unshare-ipc", "--proc", "/proc"]
        for device in (path for name in _DEVICES for path in Path("/dev").glob(name)):
            words += ["--dev-bind", str(device), str(device)]
        emptied = {path.resolve() for path in hidden if path.is_dir()} - {Path("/")}
        needed = _out_of_sight({*_tools(os.environ)}, emptied)
        mounts = {
            **{path: ["--ro-bind-try", str(path)] for path in needed},
            **{path: ["--tmpfs"] for path in emptied},
            **{path: ["--ro-bind-try", str(path)] for path in self.readable},
            **{path: ["--bind", str(path)] for path in self.writable},
        }
        # Outer folders first, so that the rule for an inner one wins.
        for path in sorted(mounts):
            words += [*mounts[path], str(path)]
        return [*words, "--"]

    def require(self) -> None:
        advice = "Or, on a runner that is discarded after each job, set 'github.sandbox: false'."
        if not tools.find("bwrap", os.environ):
            raise InputError(f"A fork's run needs bubblewrap. Install it. {advice}")
        tried = subprocess.run([*self.prefix(), "true"], capture_output=True, text=True)
        if tried.returncode:
            raise InputError(
                f"A fork's run needs bubblewrap, which fails: {tried.stderr.strip()}\n"
                f"Allow it user namespaces. {advice}"
            )


def are_jobs_confined() -> bool:
    return FOR_JOBS in os.environ


def confined(script: str) -> str:
    """A job's script. The sandbox is laid out on its node, whose devices are its own."""
    return f"exec {shlex.join([sys.executable, '-P', '-m', __name__, script])}"


def _tools(variables: Mapping[str, str]) -> Iterator[Path]:
    """Python, Abreast and what the search paths offer, which often lie in a home folder."""
    own = (
        sys.prefix,
        sys.base_prefix,
        *sys.path,
        str(Path(SNAKEFILE).parent),
        str(Path(__file__).parents[1]),
    )
    rustup = variables.get("RUSTUP_HOME") or str(Path.home() / ".rustup")
    searched = (one for name in _SEARCH_PATHS for one in variables.get(name, "").split(os.pathsep))
    for path in map(Path, (*own, rustup, "/etc/resolv.conf", *searched)):
        if path.is_absolute() and path.exists():
            is_in_prefix = path.name in ("bin", "shims", "lib", "lib64")
            has_own_prefix = is_in_prefix and path.parent.name not in _MIXED_PREFIXES
            for place in (path, *[path.parent] * has_own_prefix):
                yield from (place, place.resolve())


def _out_of_sight(paths: set[Path], emptied: set[Path]) -> Iterator[Path]:
    """Those that a mount of another brings along need none, and may be links, which take none."""
    shown: set[Path] = set()
    for path in sorted(paths - emptied):
        if next((one for one in path.parents if one in emptied or one in shown), None) in emptied:
            shown.add(path)
            yield path


if __name__ == "__main__":
    _prefix = Sandbox.model_validate_json(os.environ[FOR_JOBS]).prefix()
    _variables = {name: value for name, value in os.environ.items() if name != "SLURM_JWT"}
    try:
        os.execvpe(_prefix[0], [*_prefix, "sh", "-c", sys.argv[1]], _variables)
    except FileNotFoundError:
        sys.exit("A fork's run needs bubblewrap on every node. Install it.")
