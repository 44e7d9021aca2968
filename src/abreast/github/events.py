"""The parts of GitHub's events and replies that Abreast reads."""

from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from abreast.errors import InputError


class User(BaseModel):
    login: str
    type: str = "User"

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot"


class Repository(BaseModel):
    full_name: str
    default_branch: str = ""
    pushed_at: datetime | None = None


class Branch(BaseModel):
    ref: str
    sha: str
    repo: Repository | None
    """None once a fork is deleted."""


class Pull(BaseModel):
    number: int
    state: str
    updated_at: datetime
    user: User | None
    head: Branch
    base: Branch

    @property
    def is_trusted(self) -> bool:
        """Bots push other people's code, such as a dependency's, to the project's own branches."""
        head, base = self.head.repo, self.base.repo
        is_own = head and base and head.full_name == base.full_name
        return bool(is_own and self.user and not self.user.is_bot)


class Push(BaseModel):
    after: str
    timestamp: datetime
    actor: User | None


class Comment(BaseModel):
    id: int
    body: str = ""
    created_at: datetime
    user: User | None


class Issue(BaseModel):
    number: int
    pull_request: object = None


class Label(BaseModel):
    name: str


class Event(BaseModel):
    action: str = ""
    sender: User | None = None
    repository: Repository | None = None
    issue: Issue | None = None
    comment: Comment | None = None
    pull_request: Pull | None = None
    label: Label | None = None
    ref: str = ""
    before: str = ""
    after: str = ""
    created: bool = False
    deleted: bool = False
    forced: bool = False

    @staticmethod
    def read(path: Path) -> "Event":
        try:
            return Event.model_validate_json(path.read_bytes())
        except (OSError, ValidationError):
            raise InputError(f"{path} is no event of GitHub's. Check GITHUB_EVENT_PATH.") from None
