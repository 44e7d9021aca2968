from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from abreast.config.loading import load
from abreast.errors import InputError
from abreast.planning import matrix

GOOD = """\
builds:
  lib:
    cmake:
benchmarks:
  scan:
    build: lib
    harness: json
    command: ./scan ${output}
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, *settings):
        (tmp_path / "c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load([], ["configfile=c.yaml", *settings])

    return read


@pytest.mark.parametrize("typed", ["ON", "0", "1.10", "0123456", "1234e56", "no", "12:30", "0x1F"])
def test_values_arrive_as_typed(read, typed):
    text = GOOD.replace("cmake:", f"cmake: {{options: {{X: {typed}}}}}") + f"baseline: {typed}\n"
    config = read(text, f"candidate={typed}", f"env=A={typed}", f"env={{B: {typed}}}").config
    assert config.builds["lib"].cmake.options == {"X": typed}
    assert config.baseline.revision == config.candidate.revision == typed
    assert config.env == {"A": typed, "B": typed}


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.replace("\n", "\r\n").encode(),
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        ("---\n\n# mine\n" + GOOD.replace("\n", "   \n\n")).encode(),
        (GOOD + "baseline:\ncandidate: null\nverdict:\nplatforms:\n").encode(),
    ],
)
def test_a_file_as_editors_save_it_reads_the_same(read, saved):
    assert read(saved).config == read(GOOD).config


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("harness:", "harnes:", r"c.yaml:7: .*unknown key. Did you mean 'harness'"),
        ("json", "google_benchmark", r"c.yaml:7: .*Did you mean 'google-benchmark'"),
        ("build: lib", "build: libs", r"c.yaml:6: .*Did you mean 'lib'"),
        ("    harness: json\n", "", r"c.yaml:5: benchmarks.scan.harness: this key is required"),
        ("    command: ./scan ${output}\n", "", r"c.yaml:5: .*Add a 'command'"),
        ("./scan ${output}", "{a: b}", r"c.yaml:8: .*expected a command"),
        ("./scan ${output}", "[${build}/x]", r"c.yaml:8: .*quote a value that has a placeholder"),
        ("    cmake:", "\tcmake:", r"c.yaml:3: .*spaces, not tabs"),
        ("harness: ", "harness:\xa0", r"c.yaml:8: .*no-break space"),
        ("cmake:", "cmake:\n    shell: make", r"c.yaml:2: .*exactly one"),
        ("cmake:", "cmake: {options: [A]}", r"c.yaml:3: .*expected a mapping"),
        ("build: lib", "build: lib\n    build: lib", r"c.yaml:7: 'build' appears twice"),
        ("builds:", "budget: 10\nbuilds:", r"c.yaml:1: budget: .*like 30s"),
        ("builds:", "budget: 0s\nbuilds:", r"c.yaml:1: budget: .*out of range"),
        ("builds:", "verdict: {threshold: 0.05}\nbuilds:", r"c.yaml:1: .*like 5%"),
        ("builds:", "submodules: maybe\nbuilds:", r"c.yaml:1: .*neither true nor false"),
        ("builds:", "filter: '*scan'\nbuilds:", r"c.yaml:1: .*not a regular expression"),
        ("builds:", "platforms: {a: {slurm: {extra: --job-name=x}}}\nbuilds:", r":1: .*tracking"),
        ("builds:", "platforms: {a: {slurm: {extra: -Jx}}}\nbuilds:", r":1: .*tracking"),
        ("builds:", "slurm: {extra: --clusters=other}\nbuilds:", r":1: .*tracking"),
        ("builds:", "slurm: {extra: --wait}\nbuilds:", r":1: .*tracking"),
    ],
)
def test_mistakes_are_named_with_file_line_and_advice(read, old, new, expected):
    with pytest.raises(InputError, match=expected):
        read(GOOD.replace(old, new))


def test_a_mistake_on_the_command_line_is_blamed_on_it(read):
    with pytest.raises(InputError, match=r"command line: basline: .*'baseline'"):
        read(GOOD, "basline=main")


@pytest.mark.parametrize(
    ("typed", "seconds"), [("90s", 90), ("1.5 min", 90), ("1h30m", 5400), ("250ms", 0.25)]
)
def test_durations(read, typed, seconds):
    assert read(GOOD, f"budget={typed}").config.budget == seconds


def test_anchors_and_merges(read):
    text = GOOD.replace("scan:", "scan: &scan") + "  sort: {<<: *scan, command: ./sort}\n"
    sort = read(text).config.benchmarks["sort"]
    assert (sort.build, sort.command) == ("lib", "./sort")


def test_platform_matrices_and_variant_axes_are_crossed(read):
    text = GOOD + (
        "    platforms: [a100]\n"
        "    variants: {lists: {on: , off: }, queue: {in: , out: }}\n"
        "platforms:\n"
        "  gcc:\n"
        "  a100: {matrix: {cuda: [11.10, 12.4]}, slurm: {constraint: 'cuda${matrix.cuda}'}}\n"
    )
    subjects = matrix.all_subjects(read(text))
    assert len(subjects) == 8
    assert subjects[1].name == "a100-11.10/scan/on,out"
    assert subjects[1].axes == {"lists": "on", "queue": "out"}
    assert subjects[1].platform.settings.slurm.constraint == "cuda11.10"


@given(
    st.integers(0, len(GOOD)),
    st.integers(0, 12),
    st.text("{}[]:,-&*!|>'\"%#?~ \n\tab<", max_size=8),
)
def test_any_edit_gives_a_config_or_a_clear_error(read, start, length, inserted):
    with suppress(InputError):
        assert read(GOOD[:start] + inserted + GOOD[start + length :]).config.benchmarks
