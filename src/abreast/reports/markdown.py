"""The comparison as GitHub-flavoured Markdown."""

import functools
import re

import jinja2

from abreast.reports.summary import Summary
from abreast.results.comparison import Comparison


def render(comparison: Comparison) -> str:
    return templates().get_template("report.md.j2").render(summary=Summary(comparison))


@functools.cache
def templates(*packages: str) -> jinja2.Environment:
    """The report's own, and those of these packages."""
    found = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*map(jinja2.PackageLoader, ("abreast.reports", *packages))]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.filters |= {"code": _code, "cell": _cell, "text": _text, "fenced": fenced}
    return found


def _code(text: str) -> str:
    """In a code span, nothing is taken for HTML, a link or a mention."""
    if not text.strip():
        return ""
    fence = _fence(text, 1)
    padding = " " if {text[0], text[-1]} & {"`", " "} else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _cell(text: str) -> str:
    return _code(text).replace("|", "\\|")


def _text(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>|~&$#]", r"\\\g<0>", text)
    # A word joiner, since no escape keeps GitHub from seeing a mention, a link or an issue.
    return re.sub(r"(?i)@|:(?=//)|www(?=\.)|(#|GH-)(?=\d)", r"\g<0>&#8288;", escaped)


def fenced(lines: list[str]) -> str:
    text = "\n".join(lines)
    return f"{_fence(text, 3)}text\n{text}\n{_fence(text, 3)}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall(r"`+", text))])
