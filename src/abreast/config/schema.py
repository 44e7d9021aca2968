"""The model as a JSON Schema, for a config as an editor's YAML parser sees it.

Abreast reads every scalar as text, where an editor makes numbers, booleans and nulls of some.
Rules that join several keys, such as one build system for each build, are left to the loader.
"""

import re
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from abreast.config.model import Config
from abreast.settings.values import in_any_case

_LINK = re.compile(r"\[([^]]+)\]\(([^)]+)\)")
_BOOLEANS = ("true", "false", "on", "off", "yes", "no", "t", "f", "y", "n", "1", "0")


def json_schema() -> dict[str, Any]:
    schema = Config.model_json_schema(schema_generator=_AsTyped)
    # The draft that every editor knows.
    return {"$schema": "http://json-schema.org/draft-07/schema#", **schema, "title": "Abreast"}


class _AsTyped(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean", "null"]}

    def int_schema(self, schema: core_schema.IntSchema) -> JsonSchemaValue:
        quoted = {"type": "string", "pattern": r"^\s*0*[1-9]\d*\s*$"}
        return _either(super().int_schema(schema), quoted)

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        return {
            "type": ["boolean", "string", "integer"],
            "pattern": f"^({in_any_case(_BOOLEANS)})$",
            "patternErrorMessage": "Write true or false.",
            "minimum": 0,
            "maximum": 1,
        }

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def union_schema(self, schema: core_schema.UnionSchema) -> JsonSchemaValue:
        return _either(*super().union_schema(schema)["anyOf"])

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        section = super().model_schema(schema)
        section["additionalProperties"] = False
        required = section.get("required", ())
        keys = section["properties"] = {
            key: _for_editors(value if key in required else _or_blank(value))
            for key, value in section["properties"].items()
        }
        short = keys.get(getattr(schema["cls"], "short_for", None), {})
        section = _either({k: v for k, v in short.items() if k != "description"}, section)
        return section if required else _or_blank(section)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value


def _either(*forms: JsonSchemaValue) -> JsonSchemaValue:
    """For forms of different types. Of `anyOf`, a validator says only that none fits."""
    listed = (form.get("type", []) for form in forms)
    types = [kind for kinds in listed for kind in ([kinds] if isinstance(kinds, str) else kinds)]
    merged = {key: value for form in forms for key, value in form.items()}
    return merged | {"type": list(dict.fromkeys(types))}


def _or_blank(value: JsonSchemaValue) -> JsonSchemaValue:
    if "enum" in value:
        return value | {"type": ["string", "null"], "enum": [*value["enum"], None]}
    return value if "$ref" in value else _either(value, {"type": "null"})


def _for_editors(key: JsonSchemaValue) -> JsonSchemaValue:
    """They cannot follow the manual's links, and would insert an empty default."""
    kept = {k: v for k, v in key.items() if k != "default" or v not in (None, [], {})}
    return kept | {"description": _LINK.sub(r"\1 (docs/\2)", key.get("description", ""))}
