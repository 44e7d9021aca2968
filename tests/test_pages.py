"""The report and the dashboard, in a real browser without a network."""

import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect
from support import Project, abreast, add_run, json_benchmark

from abreast.reports import scaling
from abreast.results.comparison import CaseResult

pytestmark = pytest.mark.xdist_group("pages")

NASTY = ["</script><script>alert(1)</script>", "=cmd()", '<a href="x">b</a> &amp; %{x}']
SECRET = "hunter2hunter2"


@pytest.fixture
def visit(browser):
    troubles, pages = [], []

    def open_page(path, **options):
        pages.append(page := browser.new_page(offline=True, **options))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", troubles.append)
        page.on("console", lambda note: note.type == "error" and troubles.append(note.text))
        page.on("request", lambda one: one.url.startswith("file:") or troubles.append(one.url))
        page.goto(path.resolve().as_uri())
        page.wait_for_selector(".main-svg")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not troubles


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("pages"))
    for factor in (1, 2):
        cases = {f"scan/{size}": size * (factor if size > 8 else 1) for size in (8, 64, 512)}
        cases |= dict.fromkeys(NASTY, 5)
        output = [{"name": name, "unit": "us", "value": value} for name, value in cases.items()]
        project.commit(
            {"bench.sh": '#!/bin/sh\necho "<b>hello</b>"; cp out "$1"', "out": json.dumps(output)}
        )
    variants = {"mode": {"one": {"env": {"MODE": "1"}}, "two": {"env": {"MODE": "${DATABASE}"}}}}
    benchmark = json_benchmark(variants=variants, args=["--db=${DATABASE}"])
    project.configure(platforms={"gcc": {}, "clang": {}}, benchmarks={"suite": benchmark})
    project.env["DATABASE"] = SECRET
    project.compare()
    return project


def names(page):
    return page.locator("tr.case td:nth-child(2)").all_inner_texts()


def test_the_report_answers_first_and_can_be_searched_sorted_and_narrowed(compared, visit):
    page = visit(compared.latest / "report.html")
    assert (
        page.locator("main > :first-child h1").inner_text() == "Slower: 8 regressed, 16 unchanged."
    )
    expect(page.locator("#changes .point")).to_have_count(24)
    expect(page.locator("#scaling h3").first).to_contain_text("/scan/N")
    expect(
        page.locator("#scaling .js-plotly-plot").first.locator(".scatterlayer .point")
    ).to_have_count(6)
    page.locator("#grid tr", has_text="suite/two").locator("button").last.click()
    assert {name.partition(":")[0] for name in names(page)} == {"clang/two"}
    page.fill("#search", "SCAN")
    expect(page.locator("tr.case")).to_have_count(3)
    for expected in (["8", "64", "512"], ["512", "64", "8"]):
        page.locator("th button", has_text="Candidate").click()
        assert [name.rpartition("/")[2] for name in names(page)] == expected
    page.locator("#verdicts button", has_text="unchanged").click()
    expect(page.locator("#changes .point")).to_have_count(1)


def test_a_case_shows_its_launches_and_a_command_that_repeats_just_it(compared, visit):
    page = visit(report := (compared.latest / "report.html").resolve())
    page.locator("tr.case", has_text=f"gcc/two: {NASTY[0]}").click()
    opened = page.locator("tr.opened")
    pairs = compared.cases("platform", "variant", "case")[f"gcc/two/{NASTY[0]}"]["pairs"]
    expect(opened.locator(".scatterlayer .point")).to_have_count(2 * pairs)
    for shown in ("&& ./bench.sh", "--db=${DATABASE}", "<b>hello</b>", "MODE${DATABASE}", "kernel"):
        assert shown in opened.text_content()
    assert SECRET not in report.read_text()
    assert not any(SECRET in path.read_text() for path in compared.store.glob("series/*/*/*.jsonl"))
    compared.run(*shlex.split(opened.locator("pre").first.inner_text()))
    assert compared.verdicts("platform", "variant", "case") == {f"gcc/two/{NASTY[0]}": "unchanged"}
    compared.compare()


def test_names_stay_text_and_a_phone_in_the_dark_needs_no_colour_or_side_scrolling(compared, visit):
    page = visit(compared.latest / "report.html", viewport={"width": 1400, "height": 800})
    labels = page.locator("#changes .ytick").all_text_contents()
    for name in NASTY:
        assert f"gcc/one: {name}" in names(page)
        assert f"gcc/one: {name} " in labels
    phone = visit(
        compared.latest / "report.html", viewport={"width": 360, "height": 700}, color_scheme="dark"
    )
    phone.locator("tr.case").first.click()
    phone.wait_for_selector("tr.opened .main-svg")
    assert phone.evaluate("document.documentElement.scrollWidth") == 360
    assert phone.locator("tr.case td").first.inner_text() == "▲ regressed"
    background = "getComputedStyle(document.body).backgroundColor"
    assert phone.evaluate(background) != page.evaluate(background)


def test_a_diff_has_a_report_too(tmp_path, visit):
    for name, value in (("old", 1), ("new", 2)):
        (tmp_path / name).write_text(json.dumps([{"name": "a", "unit": "s", "value": value}]))
    abreast("diff", tmp_path / "old", tmp_path / "new", "--html", tmp_path / "r.html")
    page = visit(tmp_path / "r.html")
    page.click("tr.case")
    assert "1.00 s → 2.00 s +100%" in page.inner_text("tr.opened")


def test_the_dashboard_marks_steps_and_links_their_commits(project, visit):
    folder = project.folder / "history"
    commits = [project.commit({"n": str(n)}) for n in range(12)]
    for n, commit in enumerate(commits):
        cases = {**{f"flat{k}": 1 for k in range(30)}, NASTY[0]: 2 if n >= 7 else 1}
        for hardware in ("box", NASTY[2]):
            add_run(folder, commit, cases, hardware=hardware, subject=NASTY[0])
    project.configure(history=str(folder))
    project.git("remote", "add", "origin", "git@example.invalid:lab/lib.git")
    project.run("abreast", "history", "--output=site")
    page = visit(project.path / "site/index.html", viewport={"width": 360, "height": 700})
    step = page.locator("#steps tbody tr").first
    assert f"▲ +100.0%suite/{NASTY[0]}" in step.text_content()
    link = step.locator("a").first.get_attribute("href")
    assert link == f"https://example.invalid/lab/lib/commit/{commits[7]}"
    chart = page.locator("#charts .js-plotly-plot").first
    expect(chart.locator(".shapelayer path")).to_have_count(2)
    assert f"cpu, {NASTY[2]}" in chart.locator(".legendtext").all_text_contents()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.fill("#search", "flat29")
    expect(page.locator("#charts h3")).to_have_text(["suite/flat29"])
    expect(page.locator("#charts .scatterlayer .point")).to_have_count(24)


def case(name):
    numbers = dict.fromkeys(["baseline", "candidate", "change", "low", "high", "pairs"], 1)
    about = {"platform": "p", "benchmark": "b", "variant": "default", "axes": {}, "case": name}
    kind = {"metric": "time", "unit": "s", "direction": "lower", "verdict": "unchanged"}
    return CaseResult(**about, **kind, **numbers, more_pairs=None, note="")


@pytest.mark.parametrize(
    ("template", "sizes", "expected"),
    [
        ("sort<I32>/%s/real_time", ["64", "8", "512"], [8, 64, 512]),
        ("base[T=F64,Elements=%s]", ["2^16", "2^20", "2^24"], [2**16, 2**20, 2**24]),
        ("copy_%s", ["4k", "1MiB", "512"], [512, 4000, 2**20]),
        ("sha%s", ["1", "256", "512"], None),
    ],
)
def test_sizes_in_names_make_curves(template, sizes, expected):
    found = scaling.curves([case(template % size) for size in sizes])
    assert [curve.sizes for curve in found] == ([expected] if expected else [])


@given(st.lists(st.text("0123456789^kM./a", min_size=1, max_size=25), max_size=8))
def test_any_names_give_curves_of_finite_ascending_sizes(texts):
    for curve in scaling.curves([case(f"{text}/{n}") for text in texts for n in range(3)]):
        assert sorted({*curve.sizes}) == json.loads(json.dumps(curve.sizes, allow_nan=False))
