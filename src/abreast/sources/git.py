"""Runs git on a repository without ever writing to it."""

import io
import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from abreast.errors import InputError
from abreast.machines import environment

# With these on, git would write beside the user's index, or leave files out of a checkout.
_SETTINGS = (
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "core.hooksPath=/dev/null",
    "core.safecrlf=false",
    "core.warnAmbiguousRefs=true",
    "submodule.recurse=false",
    "gc.auto=0",
)


class GitError(InputError):
    """Git's own message."""


def call(
    *args: str | Path,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
) -> subprocess.CompletedProcess[bytes]:
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    variables = environment.inherited() | {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", **(env or {})}
    try:
        return subprocess.run(
            ["git", *settings, *args],
            cwd=cwd,
            env=variables,
            input=os.fsencode(stdin),
            capture_output=True,
        )
    except FileNotFoundError as error:
        if error.filename != "git":
            raise GitError(f"{error.filename} no longer exists.") from None
        raise InputError("The program 'git' was not found. Install it.") from None


def output(process: subprocess.CompletedProcess[bytes]) -> str:
    if process.returncode:
        message = process.stderr.decode(errors="replace").strip()
        raise GitError(environment.redact(message, environment.secrets(os.environ)))
    return os.fsdecode(process.stdout).removesuffix("\n")


@dataclass(frozen=True)
class Git:
    """A repository that is only read: new objects go to the store."""

    directory: Path
    own_objects: Path
    new_objects: Path

    def call(
        self,
        *args: str | Path,
        files: Path | None = None,
        index: Path | None = None,
        stdin: str = "",
    ) -> subprocess.CompletedProcess[bytes]:
        """`files` is the work tree to use, and `index` a private index."""
        escaped = str(self.own_objects).replace("\\", "\\\\").replace('"', '\\"')
        env = {
            "GIT_DIR": str(self.directory),
            "GIT_OBJECT_DIRECTORY": str(self.new_objects),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{escaped}"',
        }
        env |= {"GIT_WORK_TREE": str(files)} if files else {}
        env |= {"GIT_INDEX_FILE": str(index)} if index else {}
        return call(*args, cwd=files or self.directory, env=env, stdin=stdin)

    def run(
        self,
        *args: str | Path,
        files: Path | None = None,
        index: Path | None = None,
        stdin: str = "",
    ) -> str:
        return output(self.call(*args, files=files, index=index, stdin=stdin))

    def ask(self, *args: str | Path) -> str | None:
        """The answer, or None where git has none."""
        process = self.call(*args)
        return None if process.returncode else output(process)

    def object(self, name: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", name)

    def missing(self, hashes: Iterable[str]) -> list[str]:
        """Those of these objects that it lacks."""
        answers = self.run("cat-file", "--batch-check", stdin="\n".join(hashes)).splitlines()
        return [line.split()[0] for line in answers if line.endswith(" missing")]

    @property
    def has_whole_history(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "false"

    def show(self, commit: str, placeholder: str) -> str:
        """What `git log` puts for it, such as the subject for %s."""
        return self.run("log", "-1", "--no-show-signature", f"--format={placeholder}", commit)


@dataclass(frozen=True)
class Tree:
    """Files to put at `path` in a checkout: the source itself, or one submodule."""

    git: Git
    path: str
    commit: str | None
    """None for a folder that is not a whole repository."""
    tree: str

    def read(self, paths: Sequence[str]) -> dict[str, bytes]:
        """Those of these files that it has."""
        asked = [path for path in paths if "\n" not in path]
        request = "".join(f"{self.tree}:{path}\n" for path in asked)
        answer = io.BytesIO(self.git.call("cat-file", "--batch", stdin=request).stdout)
        files = {}
        for path in asked:
            if (size := answer.readline().rpartition(b" ")[2].strip()).isdigit():
                files[path] = answer.read(int(size) + 1)[:-1]
        return files
