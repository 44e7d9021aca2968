"""Criterion.rs, through the folder that a bench executable writes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from abreast.harnesses.harness import (
    Ask,
    Harness,
    Invocation,
    Output,
    Request,
    escape,
    exact_pattern,
    load_json,
    measured,
    text,
)
from abreast.verdicts.table import TIME, Reading

_KEPT = ("benchmark.json", "estimates.json", "sample.json")
_LISTED = re.compile(r"(?m)^(.+): bench(?:mark)?$")
_CUT_TITLE = re.compile(r"(.+)\.\.\.( #\d+)?")
_TITLE_BYTES = 97  # 100, less the rest of a cut character.


class Criterion(Harness):
    name = "criterion"
    length_flag = "--measurement-time"

    def list_cases(self, ask: Ask, request: Request) -> list[str]:
        home = {"CRITERION_HOME": str(request.output)}
        titles = _LISTED.findall(ask(Invocation(["--bench", "--list"], home)))
        cut = {t: m[1] for t in titles if (m := _CUT_TITLE.fullmatch(t)) and _is_long(m[1])}
        if not cut:
            return titles
        # The list shortens long ids, and only a launch tells them whole.
        launch = self.invocation(replace(request, cases=None))
        ask(replace(launch, args=[*launch.args, f"^({'|'.join(map(escape, cut.values()))})"]))
        whole = [reading.case for reading in self.read(self.collect(request.output))]
        return list(dict.fromkeys([*(title for title in titles if title not in cut), *whole]))

    def invocation(self, request: Request) -> Invocation:
        seconds = request.case_seconds or self.case_seconds
        # Criterion's own statistics go unused, so its bootstrap is kept short.
        defaults = {
            "--warm-up-time": f"{seconds / 2:g}",
            self.length_flag: f"{seconds * request.repetitions:g}",
            "--sample-size": "10",
            "--nresamples": "100",
        }
        args = [flag for flag in ("--bench", "--noplot") if not request.has_flag(flag)]
        args += [
            f"{flag}={value}" for flag, value in defaults.items() if not request.has_flag(flag)
        ]
        args += [] if request.cases is None else [exact_pattern(request.cases)]
        return Invocation(args, {"CRITERION_HOME": str(request.output)})

    def files(self, output: Path) -> dict[str, Path]:
        latest = sorted(path.parent for path in output.glob("**/new/benchmark.json"))
        files = (folder / name for folder in latest for name in _KEPT)
        return {str(path.relative_to(output)): path for path in files if path.is_file()}

    def recognises(self, output: Output) -> bool:
        return any(name.endswith("benchmark.json") for name in output)

    def readings(self, output: Output) -> Iterator[Reading]:
        for name, content in output.items():
            if not name.endswith("benchmark.json"):
                continue
            benchmark = load_json(content)
            # Folder names are sanitised and titles cut, but a title numbers an id that repeats.
            case, title = text(benchmark["full_id"]), text(benchmark.get("title", ""))
            case = title if title.startswith(f"{case} #") else case
            written = load_json(output[name.removesuffix("benchmark.json") + "estimates.json"])
            estimates = {key.lower(): value for key, value in written.items()}
            typical = estimates.get("slope") or estimates["mean"]
            yield measured(case, TIME, "s", float(typical["point_estimate"]) * 1e-9, "lower")


def _is_long(title: str) -> bool:
    return len(title.encode()) >= _TITLE_BYTES
