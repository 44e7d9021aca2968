"""The comparison as GitHub-flavoured Markdown."""

import re

import jinja2

from abreast.reports.summary import Summary
from abreast.results.comparison import Comparison


def render(comparison: Comparison) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("abreast.reports"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"code": _code, "cell": _cell, "text": _text, "fenced": _fenced}
    return templates.get_template("report.md.j2").render(summary=Summary(comparison))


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
    # A word joiner, since no escape keeps GitHub from seeing a mention or a link.
    return re.sub(r"@|:(?=//)|(?<=www)\.", r"\g<0>&#8288;", escaped)


def _fenced(lines: list[str]) -> str:
    text = "\n".join(lines)
    return f"{_fence(text, 3)}text\n{text}\n{_fence(text, 3)}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall(r"`+", text))])
