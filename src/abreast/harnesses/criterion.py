"""Criterion.rs, through the folder that a bench executable writes."""

import functools
import mmap
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from abreast.harnesses.content import Content, Output, OutputError, read_files, text
from abreast.harnesses.format import timed
from abreast.harnesses.harness import Ask, Harness, Invocation, Listed, Remains, Request
from abreast.harnesses.patterns import escape, exact_pattern
from abreast.verdicts.table import Reading

LISTED = re.compile(r"(?m)^(.+): bench(?:mark)?$")
_KEPT = ("benchmark.json", "estimates.json", "sample.json")
_CUT_TITLE = re.compile(r"(.+)\.\.\.( #\d+)?")
_TITLE_BYTES = 97  # 100, less the rest of a cut character.


class Criterion(Harness):
    name = "criterion"
    rank = 20
    rust_sign: str | None = r"\bcriterion(::|_main!|_group!)"
    case_seconds = 0.016
    length_flags = ("--measurement-time",)

    def list_cases(self, ask: Ask, request: Request) -> dict[str, Listed]:
        titles = LISTED.findall(ask(self._start(request, ["--list"])))
        cut = {title: start for title in titles if (start := start_of_cut(title))}
        if cut:
            # The list shortens long ids, and only a launch tells them whole.
            launch = self.invocation(replace(request, cases=None))
            ask(replace(launch, args=[*launch.args, f"^({'|'.join(map(escape, cut.values()))})"]))
            whole = self.read(Content(folder_files(request.output)))
            titles = [*(title for title in titles if title not in cut), *(r.case for r in whole)]
        return dict.fromkeys(titles, Listed())

    def invocation(self, request: Request) -> Invocation:
        args = [*request.unless_given({"--noplot": None}), *self.length_args(request)]
        args += [] if request.cases is None else [exact_pattern(request.cases)]
        return self._start(request, args)

    def takes_length(self, words: Sequence[str]) -> bool:
        return super().takes_length(words) and not _takes_whole_seconds(*words[:1])

    def length_args(self, request: Request) -> list[str]:
        seconds = request.case_seconds or self.case_seconds
        warm_up, length = seconds / 2, seconds * request.repetitions
        if _takes_whole_seconds(*request.words[:1]):
            warm_up, length = 1, 1
        # Criterion's own statistics go unused, so its bootstrap is kept short.
        return request.unless_given(
            {
                "--warm-up-time": f"{warm_up:g}",
                "--measurement-time": f"{length:g}",
                "--sample-size": "10",
                "--nresamples": "100",
            }
        )

    def collect(self, remains: Remains) -> Output:
        return folder_files(remains.output)

    def recognises(self, content: Content) -> bool:
        return any(name.endswith("benchmark.json") for name in content.files)

    def readings(self, content: Content) -> Iterator[Reading]:
        for name in content.files:
            if not name.endswith("benchmark.json"):
                continue
            benchmark = _object(content, name)
            # Folder names are sanitised and titles cut, but a title numbers an id that repeats.
            case, title = text(benchmark["full_id"]), text(benchmark.get("title", ""))
            case = title if title.startswith(f"{case} #") else case
            written = _object(content, name.removesuffix("benchmark.json") + "estimates.json")
            estimates = {key.lower(): value for key, value in written.items()}
            typical = estimates.get("slope") or estimates["mean"]
            yield timed(case, float(typical["point_estimate"]) * 1e-9)

    def _start(self, request: Request, args: list[str]) -> Invocation:
        return replace(cargo_bench(request, args), env={"CRITERION_HOME": str(request.output)})


def cargo_bench(request: Request, args: list[str]) -> Invocation:
    """Hands arguments to a bench, whether the command is its executable or cargo."""
    if is_cargo(request, "bench"):  # It adds --bench itself.
        return Invocation(args, first=[] if "--" in request.words else ["--"])
    return Invocation([*request.unless_given({"--bench": None}), *args])


def its_folders(folder: Path) -> list[Path]:
    """The folders in this one that were criterion's home, and so each hold one launch."""
    homes = set()
    for path in (found.with_name(_KEPT[0]) for found in folder.glob("**/estimates.json")):
        with suppress(OSError, OutputError):  # Reading the folder will name the damage.
            own = _object(Content(read_files({path.name: path})), path.name).get("directory_name")
            homes.add(folder.joinpath(*path.relative_to(folder).parts[: -3 - str(own).count("/")]))
    return sorted(homes)


def folder_files(folder: Path) -> Output:
    """Those of the latest run or, where the folder has only one, of a saved baseline."""
    found = [path.parent for path in sorted(folder.glob("**/benchmark.json"))]
    latest = [place for place in found if place.name == "new"]
    if not latest and len(names := sorted({place.name for place in found})) > 1:
        raise OutputError(
            f"holds the baselines {', '.join(names)}. Export one with 'critcmp --export'"
        )
    files = (place / name for place in latest or found for name in _KEPT)
    return read_files({str(path.relative_to(folder)): path for path in files if path.is_file()})


def start_of_cut(title: str) -> str | None:
    """What criterion left of an id that was too long for a title."""
    cut = _CUT_TITLE.fullmatch(title)
    return cut[1] if cut and len(cut[1].encode()) >= _TITLE_BYTES else None


def is_cargo(request: Request, subcommand: str) -> bool:
    names = [Path(word).name for word in request.words]
    return "cargo" in names and subcommand in names[names.index("cargo") :]


@functools.cache
def _takes_whole_seconds(program: str = "") -> bool:
    """Releases before 0.5 do. No option tells the release, but the paths in its panics do."""
    with (
        suppress(OSError, ValueError),
        Path(program).open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return bool(re.search(rb"/criterion-0\.[2-4]\.\d+/src/", content))
    return False


def _object(content: Content, name: str) -> dict[str, Any]:
    try:
        [found] = content.part(name).objects()
    except (OutputError, ValueError):
        raise OutputError(f"has a damaged or cut {name}. Measure again") from None
    return found
