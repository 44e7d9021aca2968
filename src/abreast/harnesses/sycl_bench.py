"""Sycl-bench, through its CSV output."""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from abreast.harnesses.content import ONLY_FILE, Content, Output, Table, read_files
from abreast.harnesses.format import failed, measured, timed
from abreast.harnesses.harness import Harness, Invocation, ListingError, Remains, Request, has_flag
from abreast.verdicts.table import Reading

_NAME = "Benchmark name"
_HEADER = re.compile(rf'(?m)^ *"?(?:# )?{_NAME}"? *([,;\t])')
_EXCEPTION = re.compile(rb"(?m)^(?:SYCL error|Error): .*")
_EXCEPTIONS = "exceptions"


class SyclBench(Harness):
    name = "sycl-bench"
    rank = 31
    can_select = False

    def suite(self, program: Path, args: Sequence[str]) -> dict[str, list[str]] | None:
        """A profile's commands are launched one by one, so that the decided can be dropped."""
        if program.name != "run-suite":
            return None
        folder = program.resolve().with_name("benchmarks")
        profile = [arg for arg in args if not arg.startswith("-")]
        own = [arg for arg in args if arg.startswith("-")]
        # It refuses a repeated flag. Its own five runs are enough where launches are repeated.
        replaced = ["--num-runs", *(arg.partition("=")[0] for arg in own)]
        commands = sorted(_commands_of(program, folder, profile))
        runs = Counter(name for name, *_ in commands)
        return {
            ":".join([name, *(_sizes(flags) if runs[name] > 1 else [])]): [
                str(folder / name),
                *sorted(flag for flag in flags if not has_flag([flag], *replaced)),
                *own,
            ]
            for name, *flags in commands
        }

    def invocation(self, request: Request) -> Invocation:
        return Invocation([f"--output={request.output}"], keep=_without_output)

    def collect(self, remains: Remains) -> Output:
        """An exception drops its case's row, and shows only on standard error."""
        errors = _EXCEPTION.findall(read_files({ONLY_FILE: remains.stderr})[ONLY_FILE])
        return {**super().collect(remains), **({_EXCEPTIONS: errors[0]} if errors else {})}

    def recognises(self, content: Content) -> bool:
        return bool(_HEADER.search(content.text))

    def hardware(self, content: Content) -> str:
        rows = _rows(content.table(_HEADER))
        return ", ".join(sorted({row.get("device-name", "") for row in rows}))

    def readings(self, content: Content) -> Iterator[Reading]:
        if _EXCEPTIONS in content.files:
            yield failed("(exception)", content.part(_EXCEPTIONS).text)
            if not content.text.strip():
                return
        table = content.table(_HEADER)
        for row in _rows(table):
            name = row[_NAME]
            case = f"{name}(size={row['problem-size']} local={row['local-size']})"
            if row.get("Verification") == "FAIL":  # It keeps its timings.
                yield failed(case, "its verification failed", name)
            elif not (seconds := table.number(row["run-time-median"])):
                yield failed(case, "it took under a microsecond. Raise --size", name)
            else:
                yield timed(case, seconds, name)
                if (kernel := row.get("kernel-time-median", "N/A")) not in ("N/A", ""):
                    yield measured(case, "kernel_time", "s", table.number(kernel), "lower", name)


def _sizes(flags: list[str]) -> list[str]:
    return [flag.partition("=")[2] for flag in flags if has_flag([flag], "--size")]


def _without_output(words: Sequence[str]) -> list[str]:
    return [word for word in words if not has_flag([word], "--output")]


def _rows(table: Table) -> Iterator[dict[str, str]]:
    """A header stands before each row, and its columns vary."""
    columns: list[str] = []
    awaits_row = False
    for cells in table:
        if cells[0].removeprefix("# ") == _NAME:
            columns, awaits_row = [_NAME, *filter(None, cells[1:])], True
        elif len(cells) >= len(columns):
            awaits_row = False
            yield dict(zip(columns, cells, strict=False))
        elif cells[1:2] in (["PASS"], ["FAIL"], ["N/A"]):
            raise table.cut_short()
        else:
            table.pass_over()
    if awaits_row:
        raise table.cut_short()


def _commands_of(run_suite: Path, folder: Path, profile: list[str]) -> list[list[str]]:
    """Runs a copy of the script over stand-ins that only note how they were called."""
    with tempfile.TemporaryDirectory(prefix="abreast-") as scratch:
        copy, calls = Path(shutil.copy(run_suite, scratch)), Path(scratch, "calls")
        calls.touch()
        Path(scratch, folder.name).mkdir()
        for program in filter(Path.is_file, folder.glob("*")):
            stand_in = Path(scratch, folder.name, program.name)
            stand_in.write_text(f'#!/bin/sh\necho "${{0##*/}}" "$@" >>{shlex.quote(str(calls))}\n')
            stand_in.chmod(0o755)
        done = subprocess.run(
            [sys.executable, copy, *profile], cwd=scratch, capture_output=True, text=True
        )
        if done.returncode:
            raise ListingError("run-suite stopped. Give it a profile", done.stdout + done.stderr)
        if not (commands := [line.split() for line in calls.read_text().splitlines()]):
            raise ListingError(f"{folder} holds no benchmark. Build with 'install: true'")
        return commands
