"""Launches one side of a result, and keeps what it wrote."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from abreast.harnesses.harness import Harness, Invocation, Output, OutputError, Request
from abreast.machines import environment, peak_memory, processes
from abreast.machines.seating import Seat
from abreast.measuring.command import SideCommand
from abreast.measuring.journal import Launch
from abreast.verdicts.table import UNPACED, Pace

_PADDING = "ABREAST_PADDING"
_POINTER_BYTES = 8


class ListingError(Exception):
    def __init__(self, reason: str, log: str) -> None:
        super().__init__(reason)
        self.log = log


@dataclass(frozen=True)
class Order:
    side: str
    cases: dict[str, str] | None = None
    """The side's own name for each; None for all."""
    pace: Pace = UNPACED


@dataclass
class Launcher:
    command: SideCommand
    harness: Harness
    output: Path
    timeout: float
    weighs_memory: bool = False
    startup_seconds: float = float("inf")

    def list_cases(self) -> list[str]:
        self._clear_output()
        last_log = ""

        def ask(invocation: Invocation) -> str:
            nonlocal last_log
            with tempfile.TemporaryFile() as stdout:
                ended, log = self._run(invocation, stdout=stdout)
                last_log = last_log or log + self._redact(processes.tail(stdout))
                if ended.failure:
                    raise ListingError(ended.failure, log + self._redact(processes.tail(stdout)))
                self.startup_seconds = min(self.startup_seconds, ended.seconds)
                stdout.seek(0)
                return stdout.read().decode(errors="replace")

        try:
            cases = self.harness.list_cases(ask, Request(self.output, 0, None, self.command.words))
        except OutputError as error:
            raise ListingError(f"the output {error}", last_log) from None
        if not cases:
            reason = f"listed no cases. Check that it is a {self.harness.name} program"
            raise ListingError(reason, last_log)
        return cases

    def stack_bytes(self, order: Order) -> int:
        """What the launch's arguments and variables take up."""
        return self._stack_bytes_with(self._invocation(order))

    def launch(self, order: Order, seat: Seat | None = None, stack_bytes: int = 0) -> Launch:
        """Pads the environment until it and the arguments take up `stack_bytes`."""
        self._clear_output()
        extra = self._invocation(order)
        padding = {_PADDING: "." * (stack_bytes - self._stack_bytes_with(extra))}
        wrapper = []
        if self.weighs_memory:
            self._memory_report.write_bytes(b"")
            wrapper = [sys.executable, "-I", "-S", peak_memory.__file__, str(self._memory_report)]
        started = time.time()
        ended, log = self._run(replace(extra, env=extra.env | padding), wrapper, seat)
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
            order.side,
            None if order.cases is None else list(order.cases),
            started,
            ended.seconds,
            stored,
            failure,
            ended.timed_out,
            log,
            ended.threaded,
            int(self._memory_report.read_bytes() or 0) if self.weighs_memory else None,
        )

    def _invocation(self, order: Order) -> Invocation:
        own_names = None if order.cases is None else list(order.cases.values())
        seconds, repetitions, _ = order.pace
        request = Request(self.output, seconds, own_names, self.command.words, repetitions)
        return self.harness.invocation(request)

    def _argv(self, extra: Invocation) -> list[str]:
        return self.command.command.argv([*self.command.args, *extra.args])

    def _stack_bytes_with(self, extra: Invocation) -> int:
        argv = self._argv(extra)
        variables = (f"{name}={value}" for name, value in extra.env.items())
        # The kernel keeps a second copy of the program's path there.
        return self._own_variable_bytes + _stack_bytes([argv[0], *argv, *variables])

    def _run(
        self,
        extra: Invocation,
        wrapper: Sequence[str] = (),
        seat: Seat | None = None,
        stdout: BinaryIO | None = None,
    ) -> tuple[processes.Exit, str]:
        command = self.command
        with tempfile.TemporaryFile() as log:
            ended = processes.run(
                [*wrapper, *self._argv(extra)],
                cwd=command.cwd,
                env={**command.env, **extra.env},
                log=log,
                stdout=stdout,
                timeout=self.timeout,
                seat=seat,
            )
            return ended, self._redact(processes.tail(log))

    def _redact(self, text: str) -> str:
        return environment.redact(text, self._secrets)

    @property
    def _memory_report(self) -> Path:
        return self.output.with_name("peak-memory")

    @cached_property
    def _own_variable_bytes(self) -> int:
        return _stack_bytes(f"{name}={value}" for name, value in self.command.env.items())

    @cached_property
    def _secrets(self) -> list[str]:
        return environment.secrets(self.command.env)

    def _clear_output(self) -> None:
        """A silent launch must not be credited with the output of the one before."""
        if self.output.is_dir() and not self.output.is_symlink():
            shutil.rmtree(self.output)
        else:
            self.output.unlink(missing_ok=True)


def _stack_bytes(texts: Iterable[str]) -> int:
    return sum(len(os.fsencode(text)) + 1 + _POINTER_BYTES for text in texts)
