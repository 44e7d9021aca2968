"""The code keeps to the table in docs/architecture.md."""

import ast
import re

from support import ROOT

SOURCE = ROOT / "src/abreast"
PAGE = (ROOT / "docs/architecture.md").read_text()
TABLE = PAGE.partition("| Package | Job |")[2].partition("\n\n")[0]
ORDER = [name for row in TABLE.splitlines()[2:] for name in re.findall(r"\w+", row.split("|")[1])]
"""Down the table, and within a row from the left."""
TYPE_OF_SETTINGS = ["abreast", "config", "benchmarks", "Benchmark"]
"""A harness is handed its settings, and so may name their type."""


def imported(text, module):
    """The full names of what it imports, also inside functions and only for types."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = [*module[: -node.level]] if node.level else []
            start += node.module.split(".") if node.module else []
            yield from ([*start, alias.name] for alias in node.names)


def modules():
    """Each one's package, with its name and its text."""
    for path in sorted(SOURCE.rglob("*.py")):
        module = path.relative_to(SOURCE.parent).with_suffix("").parts
        if module[1] not in ("bundle", "__init__", "__main__"):
            yield module[1], module, path.read_text()


def imports():
    return [
        (package, ".".join(module), name)
        for package, module, text in modules()
        for name in imported(text, module)
    ]


def test_no_way_of_importing_goes_unseen():
    text = "import a.b\nfrom abreast import cli\ndef later():\n  from ..engine import jobs"
    assert [".".join(name) for name in imported(text, ("abreast", "verdicts", "table"))] == [
        "a.b",
        "abreast.cli",
        "abreast.engine.jobs",
    ]


def test_every_package_has_its_place_in_the_table():
    assert {package for package, _, _ in modules()} - {*ORDER} == set()


def test_imports_point_up_the_table():
    below = {package: ORDER[place + 1 :] for place, package in enumerate(ORDER)}
    against_the_flow = [
        f"{module} imports {'.'.join(name)}"
        for package, module, name in imports()
        if name[0] == "abreast" and {*name[1:2]} & {*below.get(package, ())}
        if (package, name) != ("harnesses", TYPE_OF_SETTINGS)
    ]
    assert against_the_flow == []


def test_only_the_engine_and_the_commands_know_snakemake():
    knowing = {package for package, _, name in imports() if name[0].startswith("snakemake")}
    assert knowing == {"engine", "cli"}
