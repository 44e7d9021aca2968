"""Abreast among other tools: shells, logs, and Snakemake's own features."""

import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest
import typer
from support import BIN, json_benchmark

from abreast.cli.main import app

INCLUDE = "import abreast\ninclude: abreast.SNAKEFILE\nonstart: print('my own hook')\n"
MODULE = """
import abreast

module speed:
    snakefile: abreast.SNAKEFILE
    config: {config}

use rule * from speed {renaming}
"""
CHECKPOINT = """
rule late:
    input: lambda _: checkpoints.early.get() and "results/latest/report.md"

checkpoint early:
    output: touch("early")
"""
OWN_RULES = """
rule all:
    input: "verdicts.txt", "results/one.txt"

rule build:
    output: "results/{result}.txt"
    shell: "echo {wildcards.result} >{output}"

rule verdicts:
    input: "results/latest/comparison.json"
    output: "verdicts.txt"
    shell: "grep -ow 'regressed\\\\|improved' {input} >{output}"

onstart:
    print("my own hook")
"""


def commands(command=None, words=()):
    command = command or typer.main.get_command(app)
    yield words, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, (*words, name))


def test_each_commands_help_has_an_example():
    runnable = ((words, one) for words, one in commands() if one.callback)
    examples = {" ".join(("abreast", *words)): one.help or "" for words, one in runnable}
    assert [name for name, text in examples.items() if name not in text] == []


def test_help_loads_none_of_the_slow_libraries():
    argv = [sys.executable, "-X", "importtime", "-m", "abreast", "--help"]
    done = subprocess.run(argv, capture_output=True, text=True, check=True)
    loaded = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "typer" in loaded
    assert not loaded & {"snakemake", "pydantic", "numpy", "rich", "yaml", "github", "jinja2"}


def test_bash_completes_commands_options_and_names(project):
    project.two_commits()
    suite = json_benchmark(variants={"size": {"small": {}, "large": {}}})
    project.configure(platforms={"gcc": {"matrix": {"v": [12, 13]}}}, benchmarks={"suite": suite})
    expected = {
        "bis": "bisect",
        "compare --fail": "--fail-on-regression",
        "compare HEAD ma": "main",
        "compare --benchmark ''": "suite",
        "plan --platform g": "gcc gcc-12 gcc-13",
        "compare --candidate-variant s": "small",
        "compare --configfile absent --benchmark ''": "",
    }
    script = 'eval "$(_ABREAST_COMPLETE=source_bash abreast)"\n' + "".join(
        f"COMP_WORDS=(abreast {typed}); COMP_CWORD={len(typed.split())}\n"
        '_abreast_completion abreast; echo "${COMPREPLY[@]}"\n'
        for typed in expected
    )
    done = project.run("/bin/bash", "-c", script, env={"PATH": f"{BIN}:{os.environ['PATH']}"})
    assert (done.stdout.splitlines(), done.stderr) == (list(expected.values()), "")


def in_a_terminal(project, env, *args):
    master, slave = pty.openpty()
    kept = {k: v for k, v in os.environ.items() if not k.endswith("_COLOR")}
    env = {**kept, **project.env, "TERM": "xterm", **env}
    shown = b""
    with subprocess.Popen(
        [BIN / "abreast", *args], cwd=project.path, env=env, stdout=slave, stderr=slave
    ):
        os.close(slave)
        with suppress(OSError):
            while piece := os.read(master, 4096):
                shown += piece
    os.close(master)
    return shown.decode()


def test_only_a_terminal_gets_colour_and_moving_lines(project):
    project.two_commits()
    project.configure(
        builds={"lib": {"shell": "sleep 0.6"}}, benchmarks={"suite": json_benchmark(build="lib")}
    )
    logged = project.compare()
    assert "regressed" in logged.stdout
    assert "Building" in logged.stderr
    assert not re.search("[\x1b\r]", logged.stdout + logged.stderr)
    dumb = in_a_terminal(project, {"TERM": "dumb"}, "compare", "--fresh")
    assert ("regressed" in dumb, "\x1b" in dumb) == (True, False)

    for name, value in {"old": 1, "new": 2}.items():
        project.write({name: json.dumps([{"name": "a", "value": value, "unit": "s"}])})
    diff = ("diff", "old", "new", "--threshold=5%")
    assert "\x1b[1;31mregressed" in in_a_terminal(project, {}, *diff)
    plain = in_a_terminal(project, {"NO_COLOR": "1"}, *diff)
    assert ("regressed" in plain, "31m" in plain) == (True, False)


def test_snakemakes_linter_misses_only_logs_and_environments(project):
    printed = project.snakemake("--lint", status=1).stderr
    assert set(re.findall(r"^ +\* (.*):$", printed, re.MULTILINE)) == {
        "No log directive defined",
        "Specify a conda environment or container for each rule.",
    }


def test_a_snakefile_that_includes_abreast(project):
    project.two_commits()
    project.configure()
    project.commit({"Snakefile": INCLUDE, "values": "a 40\nb 10\n"})
    assert "run_pack" in project.snakemake("--dry-run").stdout
    assert re.search(r'(?s)^digraph .*label = "run_pack', project.snakemake("--dag").stdout)
    assert project.launches == []
    printed = project.snakemake("--cores=2", "--no-hooks").stdout
    assert printed.startswith("Slower: 1 regressed")


def test_a_renamed_module_beside_a_projects_own_rules(project):
    old, new = project.two_commits()
    module = MODULE.format(config='config["speed"]', renaming="as speed_*")
    module += "use rule run_pack from speed as speed_run_pack with:\n    priority: 1\n"
    settings = {"samples": 3, "speed": {"benchmarks": {"suite": json_benchmark()}, "baseline": old}}
    project.write({"Snakefile": f"configfile: 'own.json'\n{OWN_RULES}{module}"})
    project.write({"own.json": json.dumps(settings)})

    project.snakemake("--cores=2", "results/one.txt")
    assert not project.store.exists()

    printed = project.snakemake("--cores=2", "--config", "samples=4", f"candidate={new}").stdout
    assert "my own hook" in printed
    assert (project.path / "verdicts.txt").read_text() == "regressed\n"
    launches = len(project.launches)

    project.snakemake(
        "--cores=2", "speed_compare", "--forcerun", "speed_run", "--config", f"candidate={new}"
    )
    assert len(project.launches) == 2 * launches


def test_a_checkpoint_that_leads_to_abreast_needs_its_target(project):
    project.write({"Snakefile": CHECKPOINT + MODULE.format(config="{}", renaming="as speed_*")})
    assert "Add the target 'speed_report'" in project.snakemake("--cores=1", status=1).stderr


@pytest.mark.parametrize(
    ("config", "target", "expected"),
    [
        ("{'configfile': 'config/config.yaml'}", "comprae", "Did you mean 'compare'?"),
        ("{'benchmark_': 1}", "compare", "module-speed.yaml:1: benchmark_: unknown key"),
        ("{}\n    prefix: 'speed'", "compare", "Remove the module's prefix"),
    ],
)
def test_a_modules_mistakes_are_named(project, config, target, expected):
    project.two_commits()
    project.configure()
    project.write({"Snakefile": MODULE.format(config=config, renaming="")})
    assert expected in project.snakemake("--dry-run", target, status=2).stderr
