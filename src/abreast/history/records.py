"""The files of a history.

This is a stored format. A change to a record needs a new FORMAT, a migration and a sample in
tests/fixtures.
"""

from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

FORMAT = 1
Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{7,64}$")]
Time = Annotated[float, Field(ge=0, lt=1e11)]
"""In seconds since 1970."""


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Record(Model):
    format: int
    recorded: Time


class Point(NamedTuple):
    case: str
    metric: str
    unit: str
    direction: str | None
    value: FiniteFloat
    """The median launch's."""
    spread: FiniteFloat = 0
    """Half the distance between the quartiles."""
    typed_unit: str = ""
    """As an imported file had it."""


class Result(Model):
    platform: str
    benchmark: str
    variant: str
    hardware: str
    points: list[Point]
    host: str = ""
    launches: list[list[FiniteFloat]] = []
    """These two are a baseline's only: for each point, its launches' values."""


class Commit(Model):
    id: Hash
    subject: str
    time: Time
    url: str = ""

    def link(self, repository_url: str) -> str:
        link = self.url or (repository_url and f"{repository_url}/commit/{self.id}")
        return link if link.startswith(("https://", "http://")) else ""


class Run(Record):
    """What was measured of one commit."""

    commit: Commit
    scope: str
    """Equal for runs of one selection on one kind of machine."""
    is_partial: bool = False
    env: dict[str, str] = {}
    results: list[Result]


class KeptTree(Model):
    path: str
    commit: Hash | None
    tree: Hash


class Baseline(Record):
    name: str
    commit: Hash | None
    subject: str
    dirty: bool
    key: str
    trees: list[KeptTree]
    env: dict[str, str | None]
    """Its --env, with None for a secret's value."""
    results: list[Result]


class Finding(NamedTuple):
    platform: str
    benchmark: str
    variant: str
    case: str
    metric: str
    verdict: str
    change: FiniteFloat | None

    @property
    def names(self) -> tuple[str, ...]:
        return self.platform, self.benchmark, self.variant, self.case, self.metric


class Check(Record):
    """An interleaved comparison across a suspected step."""

    before: Hash
    after: Hash
    scope: str
    findings: list[Finding]
