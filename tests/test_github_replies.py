"""The reply, as GitHub's own Markdown library and Mermaid read it."""

import html
import os
import re

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from hub import NODE_MODULES
from hypothesis import example, given, settings
from hypothesis import strategies as st
from replies import outcome_of
from support import need

from abreast.github import outcome
from abreast.github.posting import MOST_COMMENT_BYTES
from abreast.github.reply import Reply, refusal
from abreast.github.request import Request
from abreast.reports.formatting import printable

PIECES = ["|", "\\", "`", "```", "\n", "\r\n\n", " ", "@team", "#1", "GH-1", "<img src=x>", "a"]
PIECES += ["</details>", "</code>", "[a](http://x.y)", "www.x.y", "**", "$a$", "&amp;", "<!--"]
PIECES += ['"', "%%{init: {}}%%", "#35;", "style a:#f;", "vector<int>", "\u202e", "\U0001f680"]
NASTY = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)
OWN_TAGS = {"h3", "ul", "li", "p", "strong", "code", "pre", "details", "summary", "a"}
OWN_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}


@pytest.fixture(autouse=True)
def _in_a_run(monkeypatch):
    for name, value in {"SERVER_URL": "https://h", "REPOSITORY": "o/r", "RUN_ID": "1"}.items():
        monkeypatch.setenv(f"GITHUB_{name}", value)


def reply_to(found, most_bytes=MOST_COMMENT_BYTES, text="label"):
    commits = {"config_commit": "a" * 40, "baseline": "a" * 40, "candidate": "b" * 40}
    nothing = dict.fromkeys(["configfile", "status_name", "history_branch"])
    request = Request(name="n", asked=text, basis=text, comment="always", **commits, **nothing)
    return Reply.checked(request, "success", found).fitting(most_bytes)


def rendered(text):
    page = cmarkgfm.github_flavored_markdown_to_html(text, Options.CMARK_OPT_UNSAFE)
    assert set(re.findall(r"<(\w+)", page)) <= OWN_TAGS
    assert set(re.findall(r'href="(.*?)"', page)) <= {"https://h/o/r/actions/runs/1"}
    assert page.count("<details>") == page.count("</details>")
    assert "<!--" not in page
    # GitHub looks for mentions and issues in all text that is not code.
    prose = html.unescape(re.sub(r"(?s)<code.*?</code>", "", page))
    assert not re.search(r"@\w|#\d|GH-\d", prose)
    return page


@given(NASTY, NASTY, NASTY)
@example("a\\|b", "x", "x")
@settings(max_examples=150)
def test_names_and_output_stay_text(name, variant, text):
    cases = [(name, "regressed"), (name + "2", "unchanged")]
    page = rendered(
        reply_to(outcome_of(cases, [variant, "plain"], text, unit=text, note=text), text=text)
    )
    rows = [
        re.findall(r"<t[dh].*?>(.*?)</t[dh]>", row) for row in re.findall(r"(?s)<tr>.*?</tr>", page)
    ]
    assert [len(row) for row in rows] == [8] * 6
    assert html.unescape(re.sub("</?code>", "", rows[1][2])).strip() == printable(name).strip()
    assert page.count("<details>") == 3
    rendered(refusal(text, ["run-benchmark"], "gpu"))


@pytest.mark.parametrize(
    ("count", "width", "variants"), [(5000, 10, 1), (40, 50_000, 1), (2, 10, 400)]
)
def test_a_huge_report_keeps_the_worst_and_says_what_was_cut(count, width, variants):
    kinds = ["unchanged", "regressed", "improved"]
    cases = [(f"{n}:" + "\U0001f680" * width, kinds[n % 3]) for n in range(count)]
    found = outcome_of(cases, [f"v{n}" for n in range(variants)], "`line`\n" * 1000)
    text = reply_to(found)
    assert MOST_COMMENT_BYTES * 0.9 < len(text.encode()) <= MOST_COMMENT_BYTES or count == 40
    page = rendered(text)
    assert f"<code>{found.comparison.cases[0].case[:6]}" in page.split("<tr>")[2]
    assert "environment, command and output" in page
    shown = page.count("<tr>") - page.count("<table>")
    cut = re.findall(r"([\d,]+) (?:further row|unchanged case)", page)
    assert shown + sum(int(number.replace(",", "")) for number in cut) == count * variants


def test_mermaid_draws_the_chart(browser):
    need((script := NODE_MODULES / "mermaid/dist/mermaid.min.js").exists(), "mermaid: see .ci/run")
    page = browser.new_page(offline=True)
    page.add_script_tag(path=script)
    draw = """async text => {
        document.body.innerHTML = (await mermaid.render("chart", text)).svg
        const bars = [...document.querySelectorAll("[class^=bar-plot] rect")]
        return bars.map(bar => bar.getAttribute("y"))
    }"""
    groups = [PIECES[:12], PIECES[12:24], PIECES[24:], ["same " * 30] * 2, ["".join(PIECES)]]
    for names, change in zip(groups, [0.5, 1e-9, 1e8, -1, 0], strict=True):
        text = reply_to(outcome_of([(name, "regressed") for name in names], change=change))
        [chart] = re.findall(r"(?s)```mermaid\n(.*?)```", text)
        assert len(set(page.evaluate(draw, chart))) == len(names)
        assert page.locator("[class^=line-plot] path").count() == 1
    page.close()
    assert "mermaid" not in reply_to(outcome_of([("a", "added")]))


def test_forged_results_break_no_reply_and_reveal_no_file(tmp_path):
    forged = outcome_of([("a", "regressed")], baseline=float("inf"), change=float("nan"))
    assert "mermaid" not in rendered(reply_to(forged))
    forged.comparison.results.clear()
    assert "damaged" in reply_to(forged)
    (latest := tmp_path / "tree/results/latest").mkdir(parents=True)
    (tmp_path / "secret").write_text("hunter2")
    (latest / "report.html").symlink_to(tmp_path / "secret")
    os.mkfifo(latest / "comparison.json")
    assert outcome.collect(tmp_path / "tree", tmp_path / "out") == (None, [])
    assert not (tmp_path / "out").exists()
