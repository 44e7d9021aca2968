"""YAML read as typed: every scalar stays text, and remembers where it came from."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from abreast.errors import InputError

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 100_000
MAX_CHARACTERS = 10_000_000
_LONGEST_WORD = 300

KeyPath = tuple[str | int, ...]


class Blank(str):
    """An unquoted empty value, `~` or `null`: no setting, or just text where text is due."""


@dataclass
class Document:
    data: dict[str, Any] = field(default_factory=dict)
    origins: dict[KeyPath, str] = field(default_factory=dict)

    def error(self, path: KeyPath, message: str) -> InputError:
        """An error that points at the nearest thing the user wrote."""
        prefixes = (path[:length] for length in range(len(path), -1, -1))
        origin = next(self.origins[prefix] for prefix in prefixes if prefix in self.origins)
        key = ".".join(map(str, path))
        text = f"{origin}: {key}: {message}" if key else f"{origin}: {message}"
        return InputError(re.sub(rf"(\S{{{_LONGEST_WORD}}})\S{{4,}}(\S\S)", r"\1...\2", text))

    @contextmanager
    def blaming(self, *path: str) -> Iterator[None]:
        """Points errors at this key or, if they name a culprit, at the value that holds it."""
        try:
            yield
        except InputError as error:
            if path[:1] not in self.origins:
                raise InputError(f"{path[0]}: {error}") from None
            holders = (
                place
                for place, value in _scalars(self.data, ())
                if place[: len(path)] == path and error.culprit and error.culprit in value
            )
            raise self.error(next(holders, path), str(error)) from None

    def add_file(self, path: Path) -> None:
        try:
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError(
                f"{path}: cannot read the config: {error.strerror}. "
                "Create it, or name another with --configfile."
            ) from None
        if len(content) > MAX_BYTES:
            raise InputError(f"{path}: a config may have at most {MAX_BYTES:,} bytes. Shorten it.")
        self.origins[()] = f"{path}:1"
        data = _Reader(f"{path}:{{line}}", self.origins).read(content, ())
        if not isinstance(data, dict):
            raise self.error((), "expected lines of 'key: value', with at least 'benchmarks'.")
        _merge(self.data, data)

    def add_yaml(self, key: str, text: str, origin: str) -> None:
        self.add_value(key, _Reader(origin, self.origins).read(text.encode(), (key,)), origin)

    def add_value(self, key: str, value: object, origin: str) -> None:
        self.origins[key,] = origin
        _merge(self.data, {key: value})


def _scalars(value: object, path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _scalars(item, (*path, key))
    else:
        yield path, str(value)


def _merge(target: dict[str, Any], update: dict[str, Any]) -> None:
    for key, value in update.items():
        if isinstance(value, dict) and isinstance(target.get(key), dict):
            _merge(target[key], value)
        else:
            target[key] = value


class _TooManyValuesError(Exception):
    pass


class _CountingLoader(yaml.BaseLoader):
    """Stops at the limit, since reading a megabyte of short values takes seconds."""

    values = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        is_key = isinstance(parent, yaml.MappingNode) and index is None
        self.values += not is_key
        if self.values > MAX_VALUES:
            raise _TooManyValuesError(self.line)
        return super().compose_node(parent, index)


@dataclass
class _Reader:
    origin: str
    origins: dict[KeyPath, str]
    values: int = 0
    characters: int = 0

    def read(self, content: bytes, path: KeyPath) -> object:
        try:
            node = yaml.compose(content, Loader=_CountingLoader)
        except _TooManyValuesError as error:
            raise self._too_many(*error.args) from None
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error, content) from None
        except yaml.YAMLError:
            raise self._error(0, "this is not readable text. Save it as UTF-8.") from None
        except RecursionError:
            raise self._too_deep(0) from None
        return None if node is None else self._convert(node, path)

    def _convert(self, node: yaml.Node, path: KeyPath) -> object:
        line = node.start_mark.line
        self.values += 1
        if len(path) > MAX_DEPTH:
            raise self._too_deep(line)
        if self.values > MAX_VALUES:
            raise self._too_many(line)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, path)
        if isinstance(node, yaml.SequenceNode):
            return [self._child(item, item, (*path, i)) for i, item in enumerate(node.value)]
        self._count(node)
        if "\0" in node.value:
            raise self._error(line, "a value holds a NUL character. Remove it.")
        is_plain = isinstance(node, yaml.ScalarNode) and node.style is None
        return Blank(node.value) if is_plain and node.value in ("", "~", "null") else node.value

    def _child(self, located_at: yaml.Node, node: yaml.Node, path: KeyPath) -> object:
        self.origins[path] = self._origin(located_at.start_mark.line)
        return self._convert(node, path)

    def _mapping(self, node: yaml.MappingNode, path: KeyPath) -> dict[str, object]:
        own: dict[str, object] = {}
        inherited: dict[str, object] = {}
        for key, value in node.value:
            line = key.start_mark.line
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(line, "a key must be plain text. Put it in quotes.")
            self._count(key)
            if key.value in own:
                raise self._error(line, f"'{key.value}' appears twice. Keep one.")
            if key.value != "<<":
                own[key.value] = self._child(key, value, (*path, key.value))
                continue
            for parent in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                entries = self._convert(parent, (*path, "<<"))
                if not isinstance(entries, dict):
                    raise self._error(line, "'<<' takes the alias of a mapping, like *defaults.")
                inherited = entries | inherited
        return inherited | own

    def _syntax_error(self, error: yaml.MarkedYAMLError, content: bytes) -> InputError:
        line = error.problem_mark.line if error.problem_mark else 0
        text = b"".join(content.splitlines()[line : line + 1])
        if b"\t" in text:
            advice = "Use spaces, not tabs."
        elif "\N{NO-BREAK SPACE}".encode() in b"".join(content.splitlines()[: line + 1][-2:]):
            advice = "This line or the one above has a no-break space. Type a plain one."
        elif b"${" in text:
            advice = 'Inside [...] or {...}, quote a value that has a placeholder: "${build}/x".'
        else:
            advice = "Check the indentation, brackets and quotes here and just above."
        return self._error(line, f"not valid YAML: {error.problem}. {advice}")

    def _too_many(self, line: int) -> InputError:
        return self._error(line, f"more than {MAX_VALUES:,} values. Split the config.")

    def _count(self, node: yaml.Node) -> None:
        """Each use of an alias counts again."""
        self.characters += len(node.value)
        if self.characters > MAX_CHARACTERS:
            message = f"its aliases expand to more than {MAX_CHARACTERS:,} characters. Use fewer."
            raise self._error(node.start_mark.line, message)

    def _too_deep(self, line: int) -> InputError:
        return self._error(line, f"nested more than {MAX_DEPTH} levels deep. Flatten it.")

    def _error(self, line: int, message: str) -> InputError:
        return InputError(f"{self._origin(line)}: {message}")

    def _origin(self, line: int) -> str:
        return self.origin.replace("{line}", str(line + 1))
