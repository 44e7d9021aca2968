"""Benchmark harnesses, one file each. Nothing after them knows which one made a row."""

from pathlib import Path

from abreast.errors import InputError
from abreast.harnesses.criterion import Criterion
from abreast.harnesses.google_benchmark import GoogleBenchmark
from abreast.harnesses.harness import Harness, OutputError
from abreast.harnesses.plain_json import PlainJson
from abreast.verdicts.table import Reading

HARNESSES: dict[str, Harness] = {h.name: h for h in (GoogleBenchmark(), Criterion(), PlainJson())}


def read_path(path: Path) -> list[Reading]:
    """Reads a file or folder of results, whichever harness wrote it."""
    try:
        path.stat()
        for harness in HARNESSES.values():
            if harness.recognises(output := harness.collect(path)):
                return harness.read(output)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}. Check the path.") from None
    except OutputError as error:
        raise InputError(f"{path}: the output {error}.") from None
    raise InputError(
        f"{path}: these are not results that Abreast reads. Give Google Benchmark's JSON, "
        "criterion's folder, or a JSON list of {name, unit, value}."
    )
