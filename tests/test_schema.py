import json

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from support import ROOT, abreast
from test_docs import CONFIGS

from abreast.config.model import Config
from abreast.config.reference import with_current_tables
from abreast.config.schema import json_schema
from abreast.settings.document import Document

SCHEMA = json_schema()
FILES = [ROOT / "config/config.yaml", *sorted((ROOT / "examples").glob("*.yaml"))]
TYPED = [
    *("", "~", "null", "ON", "off", "true", "'No'", "maybe", "0", "1", "2", "'2'", "-1", "1.10"),
    *("10m", "1H 30min", "10 weeks", "5%", "0.5 %", "lower", "rocm", "json", "cpu", "' '"),
    *("[]", "[a, 1, ON]", "[[a]]", "[{a: 1}]", "{}", "{a: 1}", "{a: }", "{a: [b]}", "{a: {b: }}"),
]
# What a section needs beside the key that is tried.
BESIDE = {"Mpi": {"ranks": "9"}}
# These rules join several keys.
BEYOND_A_SCHEMA = ("exactly one of", "is pinned", "only harness regex", "the matrix has no")


def complaints(text):
    as_in_an_editor = json.loads(json.dumps(yaml.safe_load(text), default=str))
    return [e.message for e in jsonschema.Draft7Validator(SCHEMA).iter_errors(as_in_an_editor)]


def loader_complaints(text):
    document = Document()
    document.add_yaml("config", text, "test")
    try:
        Config.model_validate(document.data["config"])
    except ValidationError as error:
        return [details["msg"] for details in error.errors()]
    return []


def places(schema=SCHEMA, around="@"):
    """Each key that the schema knows, as a config with @ for its value."""
    if "$ref" in schema:
        schema = SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]]
    for key, inner in schema.get("properties", {}).items():
        beside = BESIDE.get(schema["title"], {}) | {key: "@"}
        place = around.replace("@", f"{{{', '.join(f'{k}: {v}' for k, v in beside.items())} }}")
        yield place, inner
        yield from places(inner, place)
    if isinstance(named := schema.get("additionalProperties"), dict):
        yield from places(named, around.replace("@", "{x: @ }"))


def test_the_command_prints_a_valid_schema():
    printed = json.loads(abreast("schema").stdout)
    jsonschema.validators.validator_for(printed, default=None).check_schema(printed)
    assert printed == SCHEMA


@pytest.mark.parametrize(
    "text", [*CONFIGS, *(pytest.param(f.read_text(), id=f.name) for f in FILES)]
)
def test_the_configs_of_the_manual_and_the_examples_fit(text):
    assert complaints(text) == []


def test_what_people_type_fits():
    text = """
        baseline: 1.10
        history: cache
        submodules: OFF
        budget: 1h 30m
        verdict: {threshold: 0, resolution: 5%}
        platforms: {gcc: , a100: {gpu: {arch: 80}, matrix: {cuda: 12.4}}}
        builds:
          lib:
            cmake:
          other: {cmake: {targets: bench, options: {A: ON, B: 0, C: }}}
        benchmarks:
          scan: {harness: json, ctest: perf, mpi: 4, metrics: time, variants: {n: {1: , 2: }}}
          grep: {harness: regex, command: [./x, 1], pattern: (.*), unit: s, metrics: [time]}
    """
    assert complaints(text) == loader_complaints(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("benchmark_: {}", "'benchmark_' was unexpected"),
        ("builds: {lib: {cmake: {option: {}}}}", "'option' was unexpected"),
        ("baseline: {rev: main}", "'rev' was unexpected"),
        ("benchmarks: {a: {metrics: {time: {treshold: 1%}}}}", "'treshold' was unexpected"),
        ("benchmarks: {a: {harness: gbench}}", "'gbench' is not one of"),
        ("benchmarks: {a: {mpi: {nodes: 2}}}", "'ranks' is a required"),
        ("budget: 10", "10 is not of type"),
        ("verdict: {threshold: 0.05}", "0.05 is not of type"),
    ],
)
def test_a_mistake_is_named(text, expected):
    assert expected in complaints(text)[0]


@settings(max_examples=600)
@given(st.sampled_from([place for place, _ in places()]), st.sampled_from(TYPED))
def test_the_schema_and_the_loader_agree(place, typed):
    text = place.replace("@", typed)
    refusals = loader_complaints(text)
    if not any(rule in refusal for refusal in refusals for rule in BEYOND_A_SCHEMA):
        assert bool(complaints(text)) == bool(refusals), (text, refusals)


def test_every_key_is_described():
    assert [place for place, key in places() if not key["description"]] == []


def test_the_manuals_tables_are_current():
    page = (ROOT / "docs/config.md").read_text()
    assert page == with_current_tables(page), "run scripts/reference"
    keys = {key for part in (SCHEMA, *SCHEMA["$defs"].values()) for key in part["properties"]}
    assert [key for key in keys if f"{key}` |" not in page] == []
