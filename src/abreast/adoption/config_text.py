"""Writes a proposal as YAML with comments, which YAML libraries do not emit."""

import json
import re
from collections.abc import Iterator, Mapping

from abreast.adoption.proposal import Explained, Proposal, Value

_PLAIN = re.compile(r"[\w$./][\w${}./*+=-]*")
_WIDTH = 100
_PATTERN = r"# pattern: '^(?P<name>\w+) took (\S+) (?P<unit>\w+)$'  # adapt it to what it prints"
_ENDING = """
# budget: 10m               # most measuring time for each benchmark
# verdict: {threshold: 1%}  # smaller changes are not reported
# slurm: {account: NAME, partition: NAME}
"""


def render(proposal: Proposal, schema: str) -> str:
    lines = [f"# yaml-language-server: $schema={schema}"]
    lines += ["# 'abreast compare' reads this. Commit it with the project."]
    lines += _lines({**proposal.settings, "builds": proposal.builds}, "")
    lines += ["benchmarks:"]
    for name, benchmark in proposal.benchmarks.items():
        lines += _lines({name: benchmark}, "  ")
        lines += [f"    {_PATTERN}"] if proposal.unread else []
    lines += [f"  # Left out: {note}" for note in proposal.notes]
    return "\n".join(lines) + "\n" + _ENDING


def _lines(mapping: Mapping[str, Value], indent: str) -> Iterator[str]:
    for key, value in mapping.items():
        comment = ""
        while isinstance(value, Explained):
            comment = value.comment and f"  # {value.comment}"
            value = value.value
        start = f"{indent}{_scalar(key)}:"
        if isinstance(value, str):
            yield f"{start} {_scalar(value)}{comment}"
        elif isinstance(value, list):
            line = f"{start} [{', '.join(_scalar(item, is_in_list=True) for item in value)}]"
            if len(line) <= _WIDTH:
                yield f"{line}{comment}"
            else:
                yield f"{start}{comment}"
                yield from (f"{indent}  - {_scalar(item)}" for item in value)
        else:
            yield f"{start}{comment}"
            yield from _lines(value, f"{indent}  ")


def _scalar(text: str, *, is_in_list: bool = False) -> str:
    is_plain = _PLAIN.fullmatch(text) and not (is_in_list and "{" in text) and text != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=False)
