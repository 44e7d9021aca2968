import io
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from abreast.measuring.series import Failure
from abreast.reports import formatting, markdown
from abreast.reports.summary import Summary
from abreast.reports.terminal import print_summary
from abreast.results import launch_table
from abreast.results.comparison import CaseResult, Comparison, ResultSummary
from abreast.results.layout import result_path
from abreast.sources.sides import Revision
from abreast.verdicts.table import Reading, Row

AWKWARD = st.lists(
    st.sampled_from([*"|`\\<>*_[]()&@#~$! a\n", "<script>", "&amp;", "```", "\x1b[2J", "[red]"]),
    max_size=8,
).map(lambda parts: "x" + "".join(parts))


def comparison(name, variant="default", verdict="regressed", note="", log="", unit="s"):
    places = [{"platform": "cpu", "benchmark": "b", "variant": v} for v in (variant, "other")]
    numbers = {"baseline": 1e-6, "candidate": 2e-6, "change": 1, "low": 0.9, "high": 1.1}
    kind = {"metric": "time", "unit": unit, "direction": "lower", "axes": {}, "more_pairs": None}
    case = CaseResult(
        **places[0], **numbers, **kind, case=name, pairs=9, verdict=verdict, note=note
    )
    effort = {"measuring_seconds": 1, "launches": 20}
    results = [
        ResultSummary(
            **place,
            **effort,
            threshold=0.01,
            resolution=0.05,
            budget_seconds=60,
            budget_to_decide=None,
            case_count=1,
            measured_at=None,
            machine=None,
            program_sha256={},
            failures=[Failure("candidate", note, log)],
            series=Path(),
        )
        for place in places
    ]
    side = Revision(name, "0" * 40, name, False)
    return Comparison(
        id="x",
        baseline=side,
        candidate=side,
        filter=None,
        env={},
        **effort,
        cases=[case],
        results=results,
    )


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.rows, self._in_cell = set(), [], False
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self._in_cell = True
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        if self._in_cell:
            self.rows[-1][-1] += data


@given(AWKWARD, AWKWARD, AWKWARD, st.sampled_from(["regressed", "failed", "unchanged"]))
def test_any_name_stays_whole_text_in_markdown(name, variant, other, verdict):
    page = Page(markdown.render(comparison(name, variant, verdict, other, other, other)))
    header, row = page.rows
    assert len(row) == len(header)
    assert row[:3] == [verdict, formatting.printable(variant), formatting.printable(name)]
    assert row[-1] == "9"
    table = {"table", "thead", "tbody", "tr", "th", "td"}
    assert page.tags <= table | {
        "h2",
        "ul",
        "li",
        "p",
        "code",
        "pre",
        "strong",
        "details",
        "summary",
    }


@given(AWKWARD)
def test_any_name_stays_whole_text_in_a_log(name):
    screen = io.StringIO()
    print_summary(Summary(comparison(name * 20, note=name, log=name)), "", Console(file=screen))
    [row] = [line for line in screen.getvalue().splitlines() if line.startswith("regressed")]
    assert formatting.printable(name * 20).strip() in row
    assert "\x1b" not in screen.getvalue()


def test_a_narrow_terminal_keeps_the_change_and_the_whole_name():
    screen = io.StringIO()
    console = Console(file=screen, width=70, force_terminal=True, color_system=None)
    print_summary(Summary(comparison("Z" * 90)), "", console)
    table = screen.getvalue().partition("verdict")[2]
    assert table.count("Z") == 90
    assert "+100%  [+90.0%, +110%]" in table


@pytest.mark.parametrize(
    ("values", "unit", "expected"),
    [
        ((9.996e-4, 1.2e-3), "s", ["1.00 ms", "1.20 ms"]),
        ((9.5e-4, 1.2e-3), "s", ["950 µs", "1,200 µs"]),
        ((2.5e9, None), "B/s", ["2.50 GB/s", ""]),
        ((0, 12), "allocs", ["0 allocs", "12.0 allocs"]),
    ],
)
def test_both_sides_share_a_readable_unit(values, unit, expected):
    assert formatting.quantities(values, unit) == expected


@given(st.text("=+-@'\",a\r\n\t", min_size=1), st.floats(allow_nan=False))
def test_the_table_of_launches_keeps_text_and_holds_no_formula(tmp_path, name, value):
    row = Row(1, 2, None, "baseline", Reading(name, name, name, value, None, "ok", name))
    with (tmp_path / "t.csv").open("w", newline="") as file:
        launch_table.Writer(file, ["p", "b", "v"]).add(row)
    assert list(launch_table.read(tmp_path / "t.csv")) == [(("p", "b", "v"), row)]
    assert launch_table.as_text(name)[0] not in "=+-@\t\r"


@given(st.lists(st.text("./a _%é", min_size=1, max_size=200), min_size=2, max_size=2, unique=True))
def test_names_become_distinct_single_folders(names):
    first, second = map(result_path, names)
    assert first != second
    assert "/" not in first
    assert not first.startswith(".")
    assert len(first.encode()) <= 255
