"""Criterion.rs under cargo-criterion, through its JSON messages."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from abreast.harnesses.content import Content, Output, text
from abreast.harnesses.criterion import LISTED, Criterion, is_cargo, start_of_cut
from abreast.harnesses.format import measured, unfinished
from abreast.harnesses.harness import (
    Ask,
    Harness,
    Invocation,
    Listed,
    ListingError,
    Remains,
    Request,
    without_options,
)
from abreast.harnesses.patterns import escape, exact_pattern
from abreast.harnesses.units import base_unit
from abreast.verdicts.table import Reading

_REPLAY = Path(__file__).with_name("cargo-replay")
_OWN_OPTIONS = {"--message-format": "json", "--plotting-backend": "disabled"}


class CargoCriterion(Criterion):
    name = "cargo-criterion"
    rank = 21
    rust_sign = None
    prints_results = True
    when_empty = "cargo-criterion reported no case"

    def bench_command(self, bench: Path, env: Mapping[str, str]) -> tuple[str, dict[str, str]]:
        """Cargo-criterion asks cargo what to run. A stand-in answers, so nothing is rebuilt."""
        path = env.get("PATH", "")
        installed = Path(env.get("CARGO_HOME") or Path.home() / ".cargo", "bin")
        program = shutil.which(self.name, path=f"{path}{os.pathsep}{installed}")
        if program is None:
            raise ListingError(
                "cargo-criterion was not found. Run 'cargo install cargo-criterion', "
                "or use harness criterion, which needs nothing"
            )
        target = {"name": bench.name, "kind": ["bench"]}
        artifact = {"reason": "compiler-artifact", "target": target, "executable": str(bench)}
        return program, {
            "PATH": f"{_REPLAY}{os.pathsep}{path}",
            "ABREAST_CARGO_ANSWER": json.dumps(artifact),
        }

    def list_cases(self, ask: Ask, request: Request) -> dict[str, Listed]:
        # With a message format, the list would go to standard error.
        return dict.fromkeys(LISTED.findall(ask(_start(request, [], ["--list"]))), Listed())

    def invocation(self, request: Request) -> Invocation:
        args = self.length_args(request)
        if request.cases is not None:
            cut = dict.fromkeys(filter(None, map(start_of_cut, request.cases)))
            args.append("|".join([exact_pattern(request.cases), *(f"^{escape(s)}" for s in cut)]))
        return _start(request, [f"{flag}={value}" for flag, value in _OWN_OPTIONS.items()], args)

    def collect(self, remains: Remains) -> Output:
        return Harness.collect(self, remains)

    def recognises(self, content: Content) -> bool:
        return bool(content.objects("reason", "id", "typical"))

    def readings(self, content: Content) -> Iterator[Reading]:
        reasons = []
        for message in content.objects("reason"):
            reasons.append(message["reason"])
            if message["reason"] == "benchmark-complete":
                # Abreast's own files keep the whole id beside the one that criterion-table takes.
                case, typical = text(message.get("full_id", message["id"])), message["typical"]
                unit = base_unit(text(typical["unit"]))
                value = float(typical["estimate"]) * unit.factor
                yield measured(case, unit.metric, unit.name, value, unit.direction)
        if "group-complete" in reasons and reasons[-1] == "benchmark-complete":
            yield unfinished("its last group is complete")


def _start(request: Request, options: list[str], args: list[str]) -> Invocation:
    if "--" in request.words:
        raise ListingError("give the bench's own options in 'args', without '--'")
    subcommand = [] if is_cargo(request, "criterion") else ["criterion"]
    home = {"CRITERION_HOME": str(request.output)}
    return Invocation(args, home, first=[*subcommand, *options, "--"], keep=_without_own_options)


def _without_own_options(words: Sequence[str]) -> list[str]:
    kept = without_options(words, *_OWN_OPTIONS)
    return [word for word in kept if word.partition("=")[0] not in _OWN_OPTIONS]
