"""Writes the key tables of the manual from the model; scripts/reference runs it.

A table stands between `<!-- keys of SECTION... -->` and `<!-- end -->`. A section without a table
of its own is spelled out where it first appears.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic.fields import FieldInfo

from abreast.config.model import Config
from abreast.settings.values import Section

_TABLE = re.compile(r"(<!-- keys of ([\w ]+) -->\n).*?(?=<!-- end -->)", re.DOTALL)


def with_current_tables(page: str) -> str:
    sections = {section.__name__: section for section in _sections_within(Config)}
    shown = {sections[name] for _, names in _TABLE.findall(page) for name in names.split()}

    def table(match: re.Match[str]) -> str:
        rows = [row for name in match[2].split() for row in _rows(sections[name], "", shown)]
        lines = ["| Key | Meaning |", "|---|---|", *dict.fromkeys(rows)]
        return match[1] + "\n".join(lines).replace("(config.md#", "(#") + "\n"

    return _TABLE.sub(table, page)


def _sections_within(kind: Any) -> Iterator[type[Section]]:
    parts = get_args(kind)
    if isinstance(kind, type) and issubclass(kind, Section):
        yield kind
        parts = (*kind.__bases__, *(info.annotation for info in kind.model_fields.values()))
    for part in parts:
        yield from _sections_within(part)


def _rows(section: type[Section], prefix: str, shown: set[type[Section]]) -> Iterator[str]:
    fields = section.model_fields
    for name in sorted(fields, key=lambda name: name not in section.__annotations__):
        info = fields[name]
        key = prefix + (info.alias or name)
        yield f"| `{key}` | {info.description}{_default(info)} |"
        inner = next(_sections_within(info.annotation), None)
        if inner and inner not in shown:
            shown.add(inner)
            is_named = get_origin(info.annotation) is dict
            yield from _rows(inner, f"{key}.NAME." if is_named else f"{key}.", shown)


def _default(info: FieldInfo) -> str:
    if info.is_required():
        return " Required."
    extra = info.json_schema_extra if isinstance(info.json_schema_extra, dict) else {}
    default = None if info.default_factory else extra.get("default", info.default)
    if not default:
        return ""
    typed = ", ".join(map(str, default)) if isinstance(default, list) else default
    return f" Default: `{'true' if typed is True else typed}`."


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(with_current_tables(path.read_text()))
