"""Times every command and target, on a usual project and on one ten times as large each way.

.venv/bin/python benchmarks/commands.py [usual] [large]

The benchmarks only copy a file, so all of the time is Abreast's own. Run it on an idle machine.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from overhead import BIN, ROOT, seconds

SNAKEMAKE = [str(BIN / "snakemake"), f"--snakefile={ROOT / 'Snakefile'}", "--cores=2"]
_ROUNDS = 3


@dataclass(frozen=True)
class Size:
    results: int
    cases: int
    """Of each result."""
    files: int
    commits: int


SIZES = {"usual": Size(3, 30, 1000, 200), "large": Size(30, 300, 10_000, 2000)}


def make_project(folder: Path, size: Size) -> None:
    """The last commit but one doubles the first case."""

    def blob(path: str, text: str) -> str:
        return f"M 644 inline {path}\ndata {len(text)}\n{text}\n"

    def values(first: int) -> str:
        rows = (
            {"name": f"scan<int>/{n}", "unit": "ns", "value": n + 100 if n else first}
            for n in range(size.cases)
        )
        return json.dumps(list(rows))

    axis: dict[str, object] = {f"v{n}": {} for n in range(size.results)}
    suite = {"build": "b", "harness": "json", "command": "cp ${build}/values ${output}"}
    config = {
        "builds": {"b": {"shell": "cp values ${build}"}},
        "benchmarks": {"suite": {**suite, "variants": {"n": axis}}},
    }
    changes = [blob("notes", str(n)) for n in range(size.commits)]
    changes[0] += blob("values", values(100)) + blob("config/config.yaml", json.dumps(config))
    changes[0] += "".join(
        blob(f"src/{n % 100}/{n}.h", f"// {n}\n" * 500) for n in range(size.files)
    )
    changes[-2] += blob("values", values(200))
    stream = "".join(
        f"commit refs/heads/main\ncommitter a <a@b> {10**9 + n} +0000\ndata 1\nm\n{change}\n"
        for n, change in enumerate(changes)
    )
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=folder, check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=stream.encode(), check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=folder, check=True)
    (folder / ".git/info/exclude").write_text("/store\n/a\n/bare.smk\n")
    (folder / "bare.smk").write_text('rule a:\n    output: "a"\n    shell: "touch a"\n')


def timings(folder: Path) -> Iterator[tuple[str, float]]:
    def abreast(words: str) -> list[str]:
        return [str(BIN / "abreast"), *words.split()]

    def median(argv: Sequence[str]) -> float:
        return statistics.median(seconds(argv, folder) for _ in range(_ROUNDS))

    bare = [SNAKEMAKE[0], "--snakefile=bare.smk", "--cores=2"]
    yield "bare Snakemake, nothing to do", median(bare)
    for words in ("--help", "schema", "doctor", "plan HEAD~2"):
        yield f"abreast {words}", median(abreast(words))
    settings = ["--config", "baseline=HEAD~2"]
    yield "snakemake --dry-run", median([*SNAKEMAKE, "--dry-run", *settings])
    for target in ("checkout", "configure", "build", "run", "parse", "report", "compare"):
        yield f"snakemake {target}, in turn", seconds([*SNAKEMAKE, target, *settings], folder)
    yield "snakemake compare, again", median([*SNAKEMAKE, "compare", *settings])
    for words in ("compare HEAD~2", "status", "export junit", "parse values", "diff values values"):
        yield f"abreast {words}", median(abreast(words))
    for words in (
        "compare HEAD~3",
        "measure --save release",
        "nightly HEAD~2..HEAD",
        "history",
        "bisect HEAD~4 HEAD",
        "clean --max-size 1K",
    ):
        yield f"abreast {words}, first", seconds(abreast(words), folder)


if __name__ == "__main__":
    for name in sys.argv[1:] or SIZES:
        print(SIZES[name])
        with tempfile.TemporaryDirectory(prefix="abreast-") as scratch:
            make_project(Path(scratch), SIZES[name])
            for what, took in timings(Path(scratch)):
                print(f"{took:7.2f} s  {what}", flush=True)
