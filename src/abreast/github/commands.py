"""Finds a command in a comment, as people type it."""

import difflib
import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from markdown_it import MarkdownIt

from abreast.errors import InputError, did_you_mean
from abreast.planning.baselines import check_name
from abreast.settings.values import checked_pattern

OPTIONS = {"env": "NAME=VALUE", "filter": "REGEX", "compare": "NAME", "save": "NAME"}
MOST_CHARACTERS = 2000
_AS_MEANT = str.maketrans("\u201c\u201d\u201e\u2018\u2019\u201a", "\"\"\"'''", "\u200b\ufeff")
_NAME = re.compile(r"/(\w(?:[\w.-]*\w)?)[.!:,]?(?:\s|$)")
_OPTION = re.compile(r"[-\u2010-\u2015\u2212]+([A-Za-z][\w-]*)(?:=(.*))?")


@dataclass(frozen=True)
class Command:
    name: str
    env: dict[str, str] = field(default_factory=dict)
    filter: str | None = None
    compare: str | None = None
    save: str | None = None

    @property
    def alters_the_question(self) -> bool:
        return bool(self.env or self.filter or self.compare)


def slash_lines(body: str) -> list[str]:
    """Those that the author says: not quoted, and not code."""
    return list(_slash_lines(body.translate(_AS_MEANT)))


def meant_for_us(lines: list[str], names: Collection[str]) -> list[str]:
    """Also the mistyped ones, but not those for other bots."""
    return [
        line
        for line in lines
        if "bench" in _name(line) or difflib.get_close_matches(_name(line), names, cutoff=0.8)
    ]


def parse(lines: list[str], names: Collection[str]) -> Command:
    line, *others = lines
    if others:
        raise InputError("This comment has several commands. Give each a comment of its own.")
    if len(line) > MOST_CHARACTERS:
        raise InputError(f"A command may have {MOST_CHARACTERS:,} characters. Shorten it.")
    if (name := _name(line)) not in names:
        advice = did_you_mean(f"/{name}", [f"/{known}" for known in names])
        raise InputError(f"There is no command /{name}. {advice}")
    env: dict[str, str] = {}
    single: dict[str, str] = {}
    for option, value in _options(_words(_NAME.sub("", line, count=1))):
        if option == "env":
            if not re.match(r"[A-Za-z_]\w*=", value):
                raise InputError(f"'{value}' sets no variable. Write --env NAME=VALUE.")
            env.update([value.partition("=")[::2]])
        elif single.setdefault(option, value) != value:
            raise InputError(f"--{option} is given twice. Keep one.")
    command = Command(name, env, **single)
    if command.save:
        check_name(command.save)
    try:
        checked_pattern(command.filter or "")
    except ValueError as error:
        raise InputError(str(error)) from None
    return command


def _slash_lines(body: str) -> Iterator[str]:
    quotes = 0
    for block in MarkdownIt().parse(body):
        if block.type == "html_block":
            tags = re.findall(r"(?i)<(/?)(?:blockquote|code)\b", block.content)
            quotes += len(tags) - 2 * tags.count("/")
        # Within a quote or a list, text is at a deeper level.
        if quotes > 0 or block.level != 1 or not (parts := block.children):
            continue
        # A code span can go on over several lines, and the parsed text has lost its backslashes.
        starts = [parts[0], *(part for before, part in pairwise(parts) if "break" in before.type)]
        said = {_name(part.content.strip()) for part in starts if part.type == "text"} - {""}
        yield from (s for line in block.content.split("\n") if _name(s := line.strip()) in said)


def _name(line: str) -> str:
    found = _NAME.match(line)
    return found[1].lower() if found else ""


def _words(text: str) -> list[str]:
    """Backslashes stay, for the sake of regular expressions."""
    words = shlex.shlex(re.sub(r"\s", " ", text), posix=True)
    words.whitespace_split, words.commenters, words.escape, words.quotes = True, "", "", "\"'`"
    try:
        return list(words)
    except ValueError:
        raise InputError("A quote is not closed. Close it.") from None


def _options(words: list[str]) -> Iterator[tuple[str, str]]:
    rest = iter(words)
    for word in rest:
        if not (found := _OPTION.fullmatch(word)):
            raise InputError(f"'{word}' is no option. Put other words on a line of their own.")
        if (option := found[1].lower()) not in OPTIONS:
            advice = did_you_mean(f"--{option}", [f"--{known}" for known in OPTIONS])
            raise InputError(f"There is no option --{option}. {advice}")
        value = next(rest, "") if found[2] is None else found[2]
        following = _OPTION.fullmatch(value)
        if not value or (following and following[1].lower() in OPTIONS):
            raise InputError(f"--{option} has no value. Write --{option} {OPTIONS[option]}.")
        yield option, value
