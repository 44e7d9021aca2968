"""Launches one side of a result, and keeps what it wrote."""

import shutil
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from abreast.harnesses.harness import Harness, Invocation, Output, OutputError, Request
from abreast.machines import environment, processes
from abreast.measuring.command import SideCommand
from abreast.measuring.journal import Launch


class ListingError(Exception):
    def __init__(self, reason: str, log: str) -> None:
        super().__init__(reason)
        self.log = log


@dataclass
class Launcher:
    side: str
    command: SideCommand
    harness: Harness
    output: Path
    case_seconds: float
    timeout: float
    startup_seconds: float = float("inf")
    """The quickest listing, which starts the program and measures nothing."""

    def list_cases(self) -> list[str]:
        self._clear_output()
        last_log = ""

        def ask(invocation: Invocation) -> str:
            nonlocal last_log
            with tempfile.TemporaryFile() as stdout:
                ended, log = self._run(invocation, stdout)
                last_log = last_log or log + self._redact(processes.tail(stdout))
                if ended.failure:
                    raise ListingError(ended.failure, log + self._redact(processes.tail(stdout)))
                self.startup_seconds = min(self.startup_seconds, ended.seconds)
                stdout.seek(0)
                return stdout.read().decode(errors="replace")

        try:
            cases = self.harness.list_cases(ask, self._request(None))
        except OutputError as error:
            raise ListingError(f"the output {error}", last_log) from None
        if not cases:
            reason = f"listed no cases. Check that it is a {self.harness.name} program"
            raise ListingError(reason, last_log)
        return cases

    def launch(self, own_names: Sequence[str] | None, cases: list[str] | None) -> Launch:
        self._clear_output()
        started = time.time()
        ended, log = self._run(self.harness.invocation(self._request(own_names)))
        failure = ended.failure
        output: Output = {}
        try:
            output = self.harness.collect(self.output)
        except OutputError as error:
            failure = failure or f"the output {error}"
        # A secret that is a number could also be digits of a measurement.
        words = [secret for secret in self._secrets if not environment.is_number(secret)]
        stored = {
            name: environment.redact(text, words) for name, text in Launch.stored(output).items()
        }
        return Launch(
            self.side, cases, started, ended.seconds, stored, failure, ended.timed_out, log
        )

    def _request(self, own_names: Sequence[str] | None) -> Request:
        return Request(self.output, self.case_seconds, own_names, self.command.words)

    def _run(self, extra: Invocation, stdout: BinaryIO | None = None) -> tuple[processes.Exit, str]:
        command = self.command
        with tempfile.TemporaryFile() as log:
            ended = processes.run(
                command.command.argv([*command.args, *extra.args]),
                cwd=command.cwd,
                env={**command.env, **extra.env},
                log=log,
                stdout=stdout,
                timeout=self.timeout,
            )
            return ended, self._redact(processes.tail(log))

    def _redact(self, text: str) -> str:
        return environment.redact(text, self._secrets)

    @cached_property
    def _secrets(self) -> list[str]:
        return environment.secrets(self.command.env)

    def _clear_output(self) -> None:
        """A silent launch must not be credited with the output of the one before."""
        if self.output.is_dir() and not self.output.is_symlink():
            shutil.rmtree(self.output)
        else:
            self.output.unlink(missing_ok=True)
