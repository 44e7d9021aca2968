"""Runs comparisons as commands of their own, since Snakemake runs one workflow a process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from abreast.config.loading import LoadedConfig
from abreast.errors import ExitStatus
from abreast.files import file_digest, write_bytes
from abreast.machines import processes
from abreast.results.comparison import PLACE_KEYS, CaseResult, Comparison
from abreast.store import Store

# What the user asked of the whole sweep does not apply to each comparison.
_NEUTRAL = ("save=", "record=false", "alone=false", "fail_on_regression=false")


@dataclass(frozen=True)
class Asker:
    settings: Sequence[str]
    """As key=value, for every comparison."""
    profiles: Sequence[str]
    width: int
    """How many run at once."""

    @staticmethod
    def of(loaded: LoadedConfig, store: Store, profiles: Sequence[str], width: int) -> "Asker":
        """With copies of the config files, which may change meanwhile."""
        copies = [store.config_copy(file_digest(path)) for path in loaded.files]
        for path, copy in zip(loaded.files, copies, strict=True):
            write_bytes(copy, path.read_bytes())
        kept = (one for one in loaded.settings if not one.startswith("configfile="))
        # No setting takes a wanted file back, but an export of its format outranks it.
        unwanted = (f"export={wanted}={os.devnull}" for wanted in loaded.config.wanted_files)
        settings = [*(f"configfile={copy}" for copy in copies), *kept, *_NEUTRAL, *unwanted]
        return Asker(settings, profiles, width)

    def ask(self, questions: Sequence[tuple[str, Sequence[str]]]) -> list[Comparison | ExitStatus]:
        """Each is a heading to print, and settings. The status stands for a missing answer."""
        started: list[subprocess.Popen[bytes]] = []
        with tempfile.TemporaryDirectory(prefix="abreast-") as scratch:
            files = [Path(scratch, f"{number}.json") for number in range(len(questions))]
            try:
                for (heading, settings), file in zip(questions, files, strict=True):
                    while sum(one.poll() is None for one in started) >= self.width:
                        time.sleep(0.05)
                    print(heading, file=sys.stderr, flush=True)
                    started.append(self._start([*settings, f"export=json={file}"]))
                statuses = [one.wait() for one in started]
            finally:
                for one in started:
                    one.terminate()
                    one.wait()
            return [
                Comparison.read(file)
                if file.exists()
                else ExitStatus(status if status == ExitStatus.BAD_INPUT else ExitStatus.FAILED)
                for file, status in zip(files, statuses, strict=True)
            ]

    def _start(self, own: Sequence[str]) -> subprocess.Popen[bytes]:
        # A later selection replaces an earlier one, where the command line would add it.
        replaced = {one.partition("=")[0] for one in own} & {*PLACE_KEYS}
        shared = (one for one in self.settings if one.partition("=")[0] not in replaced)
        options = [f"--config={one}" for one in (*shared, *own)]
        options += [f"--profile={name}" for name in self.profiles]
        return subprocess.Popen(
            [sys.executable, "-m", "abreast", "compare", *options],
            stdout=subprocess.DEVNULL,
            preexec_fn=processes.end_with_parent,
        )


def between(before: str, after: str) -> list[str]:
    return [f"baseline=git:{before}", f"candidate={after}"]


def name_of(case: CaseResult) -> str:
    return "/".join([*case.names, case.case])
