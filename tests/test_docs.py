"""The manual's examples, run or at least parsed, and its links."""

import json
import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pandas
import pytest
import typer
from markdown_it import MarkdownIt
from snakemake.cli import get_argument_parser
from support import ROOT, json_benchmark, need_program

from abreast.cli.main import app
from abreast.config.loading import load
from abreast.planning import matrix

PAGES = {
    path: MarkdownIt("commonmark").enable("table").parse(path.read_text())
    for path in (*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")))
    if path.name != "CHANGELOG.md"
}
ABREAST = typer.main.get_command(app)


def blocks(page, language=None):
    code = (token for token in PAGES[page] if token.type in ("fence", "code_block"))
    return [token.content for token in code if language in (None, token.info)]


def inline(page, *types):
    return [part for token in PAGES[page] for part in token.children or () if part.type in types]


CONFIGS = [
    pytest.param(block, id=page.name)
    for page in PAGES
    for block in blocks(page, "yaml")
    if re.search(r"^(benchmarks|builds):", block, re.MULTILINE)
]


def command_lines(text, program):
    """Without comments, redirections, a synopsis's optional parts, or a help's explanations."""
    for line in re.findall(rf"(?:^ *|&& |<\(|run: ){program} +(.*)", text, re.MULTILINE):
        line = re.sub(r"(?<!\S)\[.*\]|\$\{\{.*?\}\}", "", line)
        yield shlex.split(re.split(r"  | [#|>&]|\)(?!\S)", line)[0])


def parsing_error(words, command=ABREAST):
    while words and words[0] in getattr(command, "commands", {}):
        command, words = command.commands[words[0]], words[1:]
    # The parser alone, since callbacks such as --install-completion act at once.
    context = typer.Context(command)
    try:
        _, extra, _ = command.make_parser(context).parse_args(list(words))
    except Exception as error:
        return str(error)
    return extra and f"unexpected {extra}"


def helps(command=ABREAST):
    yield command.help or ""
    for inner in getattr(command, "commands", {}).values():
        yield from helps(inner)


def anchors(page):
    """As GitHub makes them."""
    tokens = PAGES[page]
    titles = (tokens[n + 1].content for n, one in enumerate(tokens) if one.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("text", CONFIGS)
def test_the_configs_in_the_manual_are_valid(tmp_path, text):
    (tmp_path / "c.yaml").write_text(text)
    loaded = load([tmp_path / "c.yaml"])
    assert matrix.all_subjects(loaded) or not loaded.config.benchmarks


@pytest.mark.parametrize("line", ["comprae", "compare --fersh", "compare a b c", "history imprt x"])
def test_a_wrong_command_line_would_be_noticed(line):
    assert parsing_error(line.split())


def test_the_command_lines_of_the_manual_and_the_help_parse():
    spans = (span.content for page in PAGES for span in inline(page, "code_inline"))
    text = "\n".join([*(block for page in PAGES for block in blocks(page)), *spans, *helps()])
    lines = list(command_lines(text, "abreast"))
    assert len(lines) > 80
    assert [(words, error) for words in lines if (error := parsing_error(words))] == []
    parser = get_argument_parser()
    unknown = [parser.parse_known_args(words)[1] for words in command_lines(text, "snakemake")]
    assert {*map(tuple, unknown)} == {()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def is_broken(link):
        target = (page.parent / unquote(link.path)).resolve() if link.path else page
        return not target.exists() or (link.fragment and link.fragment not in anchors(target))

    linking = inline(page, "link_open", "image")
    addresses = (one.attrs.get("href") or one.attrs["src"] for one in linking)
    links = (link for link in map(urlsplit, addresses) if not link.scheme)
    assert [link.geturl() for link in links if is_broken(link)] == []


def test_the_main_examples_run_on_a_small_project(project):
    old, _ = project.two_commits(before="null 10\n", after="null 20\n")
    project.git("tag", "v2.1", old)
    project.configure(benchmarks={"scan": json_benchmark()})
    manual = "".join(block for page in PAGES for block in blocks(page))
    expected = {
        "abreast compare v2.1 main": "Slower: 1 regressed",
        "abreast status": "Slower: 1 regressed",
        "abreast compare --export junit=report.xml": "measured earlier",
    }
    for line, output in expected.items():
        assert line in manual
        assert output in project.run(*line.split()).stdout
    assert "<failure" in (project.path / "report.xml").read_text()

    names = {"json": json, "Path": Path, "pandas": pandas}
    with chdir(project.path):
        for block in blocks(ROOT / "docs/results.md", "python"):
            exec(block, names)
    assert names["cases"][["case", "verdict"]].values.tolist() == [["null", "regressed"]]
    assert names["launches"].groupby(["case", "side"]).value.median().round(3).to_dict() == {
        ("null", "baseline"): 0.01,
        ("null", "candidate"): 0.02,
    }

    project.write({"Snakefile": blocks(ROOT / "docs/commands.md", "python")[-1]})
    project.snakemake("--cores=2", "--config", "baseline=v2.1", "candidate=main")
    assert "regressed" in (project.path / "speed.md").read_text()


def test_a_harness_and_a_build_system_each_take_one_file(project):
    need_program("make")
    copy = project.folder / "abreast"
    shutil.copytree(ROOT / "src/abreast", copy / "src/abreast")
    *sources, test = blocks(ROOT / "docs/contributing.md", "python")
    for source in sources:
        (copy / source.splitlines()[0].removeprefix("# ")).write_text(source)
    project.env["PYTHONPATH"] = str(copy / "src")
    exec(test, names := {})
    names["test_make_builds_what_laps_reads"](project)
    assert "Make only these." in project.run("abreast", "schema").stdout
