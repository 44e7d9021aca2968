"""The kinds of value in a config, and how their typed text is understood."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError, core_schema

from abreast.errors import did_you_mean
from abreast.settings.document import Blank

_NUMBER = r"(?:\d+\.?\d*|\.\d+)"
_DURATION_PART = re.compile(rf"({_NUMBER})\s*([a-z]+)\s*")
_SECONDS = {
    "ms": 0.001,
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60),
    **dict.fromkeys(["h", "hr", "hour", "hours"], 3600),
}
MAX_AXES = 50
_LONGEST_DURATION = 1000 * 3600


def problem_at(key: str, message: str) -> PydanticCustomError:
    """An error from a section's validator that points at one of its keys."""
    return PydanticCustomError("at_key", "{message}", {"key": key, "message": message})


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, populate_by_name=True)

    short_for: ClassVar[str | None] = None
    """The key whose value may be written in place of the whole section."""

    @classmethod
    def typed_keys(cls) -> list[str]:
        return [info.alias or name for name, info in cls.model_fields.items()]

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if isinstance(data, Blank):
            return {}
        if isinstance(data, str) and cls.short_for:
            return {cls.short_for: data}
        if not isinstance(data, dict):
            return data
        for key in data:
            if key not in cls.model_fields and key not in cls.typed_keys():
                raise problem_at(key, f"unknown key. {did_you_mean(key, cls.typed_keys())}")
        # A bare `cmake:` is a section with its defaults; a bare `baseline:` is no setting.
        return {k: v for k, v in data.items() if not isinstance(v, Blank) or cls._is_section(k)}

    @classmethod
    def _is_section(cls, key: str) -> bool:
        annotation = cls.model_fields[key].annotation if key in cls.model_fields else None
        kind, *others = get_args(annotation) or [annotation]
        return isinstance(kind, type) and issubclass(kind, Section) and others in ([], [type(None)])


def _duration(text: object) -> object:
    if not isinstance(text, str):
        return text
    typed = text.strip().lower()[:100]
    parts = _DURATION_PART.findall(typed)
    if not parts or _DURATION_PART.sub("", typed) or any(unit not in _SECONDS for _, unit in parts):
        raise ValueError(
            f"'{text}' is not a duration. Write it with a unit, like 30s, 10m or 1.5h."
        )
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    if not 0 < seconds <= _LONGEST_DURATION:
        raise ValueError(f"'{text}' is out of range. Give more than 0s and at most 1000h.")
    return seconds


def percentage(text: str) -> float:
    match = re.fullmatch(rf"({_NUMBER})\s*%|0", text.strip()[:100])
    if not match:
        raise ValueError(f"'{text}' is not a percentage. Write it with its sign, like 5% or 0.5%.")
    return float(match[1] or 0) / 100


def checked_pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(
            f"'{text}' is not a regular expression: {error}. "
            "Write .* for any text, and a backslash before ( [ + or * to match it."
        ) from None
    return text


def _variables(variables: dict[str, str]) -> dict[str, str]:
    for name in variables:
        if not re.fullmatch(r"[^=\s]+", name):
            raise problem_at(name, "not a variable's name. Write NAME: value.")
    return variables


def _command(value: object) -> object:
    is_words = isinstance(value, list) and all(isinstance(word, str) for word in value)
    if not value or not (is_words or (isinstance(value, str) and value.strip())):
        raise ValueError("expected a command, as one string or as a list of strings.")
    return value


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def one_of(what: str, choices: list[str]) -> GetPydanticSchema:
    def check(text: str) -> str:
        if text not in choices:
            raise ValueError(f"unknown {what} '{text}'. {did_you_mean(text, choices)}")
        return text

    return GetPydanticSchema(
        lambda kind, handler: core_schema.no_info_after_validator_function(check, handler(kind)),
        lambda *_: {"enum": choices},
    )


def in_any_case(words: Iterable[str]) -> str:
    """A pattern for JSON Schema, whose patterns take no flags."""
    return re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", "|".join(words))


Duration = Annotated[
    float,
    BeforeValidator(_duration),
    WithJsonSchema(
        {
            "type": "string",
            "pattern": rf"^\s*({_NUMBER}\s*({in_any_case(_SECONDS)})\s*)+$",
            "patternErrorMessage": "Write a duration with a unit, like 30s, 10m or 1.5h.",
        }
    ),
]
Percentage = Annotated[
    float,
    BeforeValidator(lambda value: percentage(value) if isinstance(value, str) else value),
    WithJsonSchema(
        {
            "type": ["string", "integer"],
            "pattern": rf"^\s*({_NUMBER}\s*%|0)\s*$",
            "patternErrorMessage": "Write a percentage with its sign, like 5% or 0.5%.",
            "minimum": 0,
            "maximum": 0,
        }
    ),
]
Pattern = Annotated[str, AfterValidator(checked_pattern)]
Variables = Annotated[dict[str, str], AfterValidator(_variables)]
CommandText = Annotated[
    str | list[str],
    BeforeValidator(
        _command,
        json_schema_input_type=Annotated[str, Field(pattern=r"\S")]
        | Annotated[list[str], Field(min_length=1)],
    ),
]
Words = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=str | list[str])]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Count = Annotated[int, Field(ge=1)]
