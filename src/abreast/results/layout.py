"""Where things are under results/."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from abreast.errors import InputError, full_disk
from abreast.files import digest, replacing, write_text

RESULTS = Path("results")
LATEST = RESULTS / "latest"
COMPARISON = "comparison.json"
LAUNCHES = "launches.csv"
SERIES = "series.json"
REPORT = "report.md"
PAGE = "report.html"
DETAILS = "details.json"
DASHBOARD = RESULTS / "history"
BATCH_LOG = "batch.log"
OWN_PATTERNS = (f"*/{RESULTS}/*-vs-*", f"*/{LATEST}", "*/.snakemake")
"""What runs leave in the folders that they start from."""
_LONGEST_SEGMENT = 150


def comparison_id(baseline: str, candidate: str, choices: dict[str, object]) -> str:
    """`choices` are the selection and overrides; empty ones leave the id plain."""
    made = {name: value for name, value in choices.items() if value}
    return f"{baseline}-vs-{candidate}" + (f"-{digest(made)[:6]}" if made else "")


def result_path(*names: str) -> str:
    """Names are any text, and a path must stay inside its comparison."""
    segments = (quote(name, safe="+=,@").removeprefix(".") for name in names)
    return "/".join(
        segment
        if len(segment) <= _LONGEST_SEGMENT and not name.startswith(".")
        else f"_{segment[:_LONGEST_SEGMENT]}-{digest(name)[:6]}"
        for name, segment in zip(names, segments, strict=True)
    )


@dataclass(frozen=True)
class View:
    """One comparison's folder."""

    id: str

    @property
    def root(self) -> Path:
        return RESULTS / self.id

    @property
    def jobs(self) -> Path:
        return self.root / ".jobs"

    @property
    def lock(self) -> Path:
        return self.jobs / "lock"

    @property
    def boards(self) -> Path:
        return self.jobs / "boards"

    @property
    def fingerprint(self) -> Path:
        """Of what the comparison as a whole was last made from."""
        return self.jobs / "fingerprint"

    def receipt(self, stage: str, name: str) -> Path:
        return self.jobs / stage / name

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if full_disk(error):
                raise
            raise InputError(
                f"Cannot write {self.root} and its link: {error}. "
                "Move what is in the way, or run from another folder."
            ) from None

    def make_latest(self) -> None:
        if not (ignore := RESULTS / ".gitignore").exists():
            write_text(ignore, f"/.gitignore\n/{LATEST.name}\n/*-vs-*/\n")
        with replacing(LATEST) as draft:
            draft.symlink_to(self.id)
