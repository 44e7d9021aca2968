"""Launches one program of one side, and keeps what it wrote."""

import os
import shlex
import shutil
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from abreast.files import require_room
from abreast.harnesses.content import Content, Output, OutputError
from abreast.harnesses.harness import Harness, Invocation, Listed, ListingError, Remains, Request
from abreast.machines import environment, peak_memory, processes
from abreast.machines.seating import Seat
from abreast.measuring.command import SideCommand
from abreast.measuring.journal import Launch
from abreast.verdicts.names import in_program
from abreast.verdicts.table import UNPACED, Pace

_PADDING = "ABREAST_PADDING"
_POINTER_BYTES = 8


@dataclass(frozen=True)
class Order:
    side: str
    cases: dict[str, str] | None = None
    """The side's own name for each; None for all of the program's."""
    pace: Pace = UNPACED
    program: str = ""
    iterations: int | None = None


@dataclass
class Launcher:
    command: SideCommand
    harness: Harness
    output: Path
    timeout: float
    weighs_memory: bool = False
    startup_seconds: float = float("inf")
    listed: dict[str, Listed] = field(default_factory=dict)
    """By the program's own name for each case."""
    binaries: list[Path] = field(default_factory=list)
    """Those of its build that it loads."""

    def list_cases(self) -> list[str]:
        self._clear_output()
        first_log = ""

        def ask(invocation: Invocation) -> str:
            nonlocal first_log
            ended, log = self._run(invocation, apart=True)
            first_log = first_log or log
            if ended.failure and not (invocation.any_status and ended.has_status):
                raise ListingError(ended.failure, log)
            self.startup_seconds = min(self.startup_seconds, ended.seconds)
            return self._stdout.read_text(encoding="utf-8", errors="replace")

        try:
            with self.harness.expecting_its_shape():
                request = Request(self.output, 0, None, self.command.words)
                self.listed = self.harness.list_cases(ask, request)
        except OutputError as error:
            raise ListingError(f"the output {error}", first_log) from None
        if not self.listed:
            reason = f"listed no cases. Check that it is a {self.harness.name} program"
            raise ListingError(reason, first_log)
        return list(self.listed)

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
        padded = replace(extra, env=extra.env | padding)
        ended, log = self._run(padded, wrapper, seat, apart=self.harness.prints_results)
        # The wrapper's own start is no part of the command's time.
        weighed = self._memory_report.read_text().split() if self.weighs_memory else []
        peak, seconds = (
            (int(weighed[0]), float(weighed[1])) if weighed[1:] else (None, ended.seconds)
        )
        output, failure = self._collect(ended, seconds)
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
            peak,
            order.program,
            command=self._as_typed(extra),
        )

    def _as_typed(self, extra: Invocation) -> str:
        command = self.command
        variables = ["env", *(f"{k}={v}" for k, v in extra.env.items())] if extra.env else []
        words = [*command.launcher, *command.container.prefix, *variables, *self._argv(extra)]
        cwd, *words = map(self._without_secrets, [str(command.cwd), *words])
        return f"cd {shlex.quote(cwd)} && {shlex.join(words)}"

    def _without_secrets(self, word: str) -> str:
        for value, placeholder in self.command.hidden.items():
            word = word.replace(value, placeholder)
        return environment.redact(word, self._secrets)

    def _collect(self, ended: processes.Exit, seconds: float) -> tuple[Output, str | None]:
        """Returns the output, and why the launch as a whole failed."""
        try:
            output = self.harness.collect(Remains(self.output, self._stdout, self._log, seconds))
        except OutputError as error:
            return {}, ended.failure or f"the output {error}"
        with suppress(OutputError):
            if ended.failure and ended.has_status and self.harness.explains_status(Content(output)):
                return output, None
        return output, ended.failure

    def _invocation(self, order: Order) -> Invocation:
        cases = None
        if order.cases is not None:
            prefix = in_program(order.program, "")
            names = (name.removeprefix(prefix) for name in order.cases.values())
            cases = {name: self.listed.get(name, Listed()) for name in names}
        seconds, repetitions, _ = order.pace
        words = self.command.words
        request = Request(self.output, seconds, cases, words, repetitions, order.iterations)
        return self.harness.invocation(request)

    def _argv(self, extra: Invocation) -> list[str]:
        command = self.command.command
        command = replace(command, words=extra.keep(command.words))
        return command.argv([*extra.first, *extra.keep(self.command.args), *extra.args])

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
        *,
        apart: bool,
    ) -> tuple[processes.Exit, str]:
        """`apart` gives standard output a file of its own."""
        with ExitStack() as files:
            paths = [self._log, self._stdout] if apart else [self._log]
            for path in paths:
                path.unlink(missing_ok=True)  # Truncating a file makes ext4 flush it.
            streams = [files.enter_context(path.open("w+b")) for path in paths]
            command = self.command
            argv, env = command.container.around(
                self._argv(extra), command.cwd, {**command.env, **extra.env}
            )
            ended = processes.run(
                [*wrapper, *command.launcher, *argv],
                cwd=command.cwd,
                env=env,
                log=streams[0],
                stdout=streams[-1],
                timeout=self.timeout,
                seat=seat,
                results=self.output,
            )
            require_room(self.output.parent)
            log = "".join(map(processes.tail, reversed(streams)))
        return ended, environment.redact(log, self._secrets)

    @cached_property
    def _log(self) -> Path:
        return self.output.with_name("log")

    @cached_property
    def _stdout(self) -> Path:
        return self.output.with_name("stdout")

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
