"""Fills `${name}` in values and commands, so that what it stands for stays one piece of text."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from abreast.errors import InputError, did_you_mean

_PLACEHOLDER = re.compile(r"\$\$|\$\{(?P<name>[^}]*)(?P<closed>\})?")
_SCRIPT_TOKEN = re.compile(rf"\$?\$\(|{_PLACEHOLDER.pattern}|\\[^$]|['\"\n()]|(?<!\S)#", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?~#\n]|^\s*(\w+=|(exit|cd|exec|source|\.|:)(\s|$))")
_ONLY_WHERE = {
    **dict.fromkeys(["source", "build", "install"], "in builds and benchmarks"),
    "jobs": "in builds",
    "output": "in benchmarks",
    "ranks": "in 'mpi.launcher'",
    "arch": "on a CUDA or ROCm platform, or one that lists it, like gpu: {arch: [90]}",
    "kokkos_arch": "on a platform with one GPU architecture",
}
_LONGEST_VARIABLE = 128 * 1024  # Linux's MAX_ARG_STRLEN.
# Stop at the first error, and leave braces alone.
BASH = ("bash", "+B", "-e", "-o", "pipefail", "-c")


@dataclass(frozen=True)
class Command:
    words: list[str]
    """The command's words; for a script, as far as they can be told."""
    script: str | None = None

    def argv(self, extra: Sequence[str] = ()) -> list[str]:
        if self.script is None:
            return [*self.words, *extra]
        return [*BASH, f'{self.script} "$@"', "bash", *extra] if extra else [*BASH, self.script]


@dataclass(frozen=True)
class Scope:
    """What placeholders stand for in one place: Abreast's own names, then the environment."""

    names: Mapping[str, str]
    environment: Mapping[str, str]

    def with_names(self, **names: object) -> "Scope":
        return Scope({**self.names, **{k: str(v) for k, v in names.items()}}, self.environment)

    def with_variables(self, templates: Mapping[str, str]) -> "Scope":
        scope = self
        for name, template in templates.items():
            value = scope.text(template)
            if len(value) > _LONGEST_VARIABLE:  # Each may repeat the one before many times.
                raise InputError(
                    f"{name} has more than {_LONGEST_VARIABLE:,} characters, which no program can "
                    "be given. Put the text in a file.",
                    template,
                )
            scope = Scope(self.names, {**scope.environment, name: value})
        return scope

    def text(self, template: str) -> str:
        return _PLACEHOLDER.sub(self._value, template)

    def command(self, template: str | Sequence[str]) -> Command:
        if not isinstance(template, str):
            return Command([self.text(word) for word in template])
        script = self.script(template.strip())
        needs_shell = _SHELL_SYNTAX.search(_PLACEHOLDER.sub(_hide_value, template.strip()))
        try:
            words = shlex.split(script)
        except ValueError:
            if not needs_shell:
                raise InputError(
                    "a quote is not closed. Close it, or give a list.", template
                ) from None
            words = script.split()
        return Command(words, script if needs_shell else None)

    def script(self, template: str) -> str:
        """Fills a shell script, quoting each value for the quotes that it stands in."""
        context = ""
        outer: list[str] = []  # Within $(...), quoting starts anew.

        def fill(token: re.Match[str]) -> str:
            nonlocal context
            text = token[0]
            if text.startswith("${"):
                return _quote(self._value(token), context)
            if (text.endswith("$(") and context in ("", '"')) or (text == "(" and not context):
                outer.append(context)
                context = ""
            elif text == ")" and not context and outer:
                context = outer.pop()
            elif not context and text in ("'", '"', "#"):
                context = text
            elif text[-1] == {"'": "'", "#": "\n"}.get(context) or text == context == '"':
                context = ""
            return text.replace("$$", "$")

        return _SCRIPT_TOKEN.sub(fill, template)

    def _value(self, match: re.Match[str]) -> str:
        name = match["name"]
        if name is None:
            return "$"
        if not match["closed"]:
            raise InputError(
                "'${' is not closed. Add '}', or write $$ for a dollar sign.", match[0]
            )
        if name in self.names:
            return self.names[name]
        if name in _ONLY_WHERE:
            raise InputError(f"${{{name}}} has a value only {_ONLY_WHERE[name]}.", match[0])
        if name in self.environment:
            return self.environment[name]
        otherwise = f"Set the variable, or write $${{{name}}} to leave it to the shell."
        raise InputError(
            f"${{{name}}} is neither a placeholder nor set in the environment. "
            + did_you_mean(name, self.names, otherwise),
            match[0],
        )


def _hide_value(match: re.Match[str]) -> str:
    return "$" if match["name"] is None else "/"


def _quote(value: str, context: str) -> str:
    if context == "'":
        return value.replace("'", "'\\''")
    if context == '"':
        # Bash drops a backslash before these two, but splitting into words would keep it.
        escaped = re.sub(r'[\\"]', r"\\\g<0>", value)
        return re.sub(r"[$`]", "\"'\\g<0>'\"", escaped)
    return "" if context == "#" else shlex.quote(value)


def literal(text: str) -> str:
    """Text for a config, in which nothing is a placeholder."""
    return text.replace("$", "$$")
