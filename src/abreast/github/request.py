"""What was asked for. Only the accepting job writes it, so the others can believe it."""

import base64
from typing import Literal

from pydantic import BaseModel

from abreast.errors import InputError


class Request(BaseModel):
    name: str
    """Tells this call of the workflow from others in the same run."""
    asked: str
    """The command as typed, or else the occasion."""
    configfile: str | None
    """None for a cargo project that has none."""
    config_commit: str
    candidate: str
    baseline: str | None
    """None for a nightly run."""
    basis: str = ""
    """Why that baseline."""
    is_superseded: bool = False
    """Its branch was pushed to after the asking."""
    is_trusted: bool = True
    pull: int | None = None
    label: str | None = None
    save: str | None = None
    settings: list[str] = []
    comment: Literal["always", "alert", "never"]
    status_name: str | None
    """Of the commit status, if one is wanted."""
    history_branch: str | None
    """If the history is mirrored in this repository, which takes the token."""

    def encode(self) -> str:
        """The runner prints it in the log, where typed text could pass for a command."""
        return base64.b64encode(self.model_dump_json().encode()).decode()

    @staticmethod
    def decode(text: str) -> "Request":
        try:
            return Request.model_validate_json(base64.b64decode(text))
        except ValueError:
            raise InputError(
                "This is no request. Pass on the output of 'accept', of the same Abreast."
            ) from None
