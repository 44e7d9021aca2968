"""Catch2 (2.12 and later), through its XML reporter."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple
from xml.etree import ElementTree

from abreast.harnesses.content import ONLY_FILE, Content, OutputError, read_files
from abreast.harnesses.format import failed, numbered, skipped, timed
from abreast.harnesses.harness import Ask, Harness, Invocation, Listed, Request
from abreast.verdicts.table import Reading

_START = re.compile(r"<(Catch|Catch2TestRun)[ >]")
_SAMPLES = "--benchmark-samples"
_FEWEST_SAMPLES, _MOST_SAMPLES = 10, 1000
# Each launch first spends a second or two on estimating the clock, so a case can afford this.
_SECONDS_PER_TEST = 0.1


class _Test(NamedTuple):
    name: str
    readings: list[Reading]


class Catch2(Harness):
    name = "catch2"
    rank = 32
    cpp_sign = r'\bBENCHMARK(_ADVANCED)?\s*\(\s*"|\bCatch::Benchmark\b|\bcatch_benchmark\w*\.hpp'

    def list_cases(self, ask: Ask, request: Request) -> dict[str, Listed]:
        """Only test cases can be listed. A launch of one sample tells their benchmarks."""
        # Tests tagged [!benchmark] are hidden unless asked for.
        spec = [] if _has_test_spec(request.words) else ["~[.],[!benchmark]"]
        launch = _launch(request, spec, samples=1)
        ask(replace(launch, any_status=True))
        content = Content(
            read_files({ONLY_FILE: request.output} if request.output.exists() else {})
        )
        cases: dict[str, Listed] = {}
        for test in _tests(content):
            escaped = re.sub(r'[\\,\[\]"~*]|^-', r"\\\g<0>", test.name)
            seconds = sum(reading.value or 0 for reading in test.readings)
            cases |= dict.fromkeys((r.case for r in test.readings), Listed((escaped,), seconds))
        return cases

    def invocation(self, request: Request) -> Invocation:
        tests = {listed.args: listed.seconds for listed in (request.cases or {}).values()}
        affordable = _SECONDS_PER_TEST * len(tests) / (sum(tests.values()) or 1)
        samples = int(min(max(affordable, _FEWEST_SAMPLES), _MOST_SAMPLES))
        return _launch(request, [",".join(name for args in tests for name in args)], samples)

    def explains_status(self, content: Content) -> bool:
        has_crashed = "<FatalErrorCondition" in content.text
        return not has_crashed and any(r.status != "ok" for r in self.read(content))

    def recognises(self, content: Content) -> bool:
        return bool(_START.search(content.text))

    def readings(self, content: Content) -> Iterator[Reading]:
        return (reading for test in _tests(content) for reading in test.readings)


def _launch(request: Request, spec: list[str], samples: int) -> Invocation:
    defaults = {_SAMPLES: str(samples), "--benchmark-warmup-time": "10"}
    args = request.unless_given({**defaults, "--benchmark-no-analysis": None})
    return Invocation(["--reporter=xml", "--out", str(request.output), *args, *spec])


def _has_test_spec(words: Sequence[str]) -> bool:
    """Any word after the program that is neither an option nor, as it seems, an option's value."""
    program = next((i for i, word in enumerate(words) if "/" in word and "=" not in word), 0)
    return any(
        word.startswith(("[", "~")) or not (word.startswith("-") or before.startswith("-"))
        for before, word in zip(words[program:], words[program + 1 :], strict=False)
    )


def _tests(content: Content) -> Iterator[_Test]:
    if not (start := _START.search(content.text)):
        raise OutputError("is not Catch2's XML")
    document, end, _ = content.text[start.start() :].partition(f"</{start[1]}>")
    if not end:
        raise OutputError("was cut short. Measure again")
    try:
        # With nothing before the root, no entity can be defined.
        root = ElementTree.fromstring(document + end)
        for test in root.iter("TestCase"):
            yield _Test(test.attrib["name"], list(_readings(test)))
    except (ElementTree.ParseError, RecursionError) as error:
        raise OutputError(
            f"is not readable XML ({error}). Let Catch2 write it with --out"
        ) from None


def _readings(test: ElementTree.Element) -> Iterator[Reading]:
    name = test.attrib["name"]
    found = list(_benchmarks(test, name))
    problem = _problem(test)
    for case, (_, results) in zip(numbered(case for case, _ in found), found, strict=True):
        short = results.attrib["name"]
        if (error := results.find("failed")) is not None:
            yield failed(case, error.get("message") or "it threw an exception", short)
        elif problem:
            yield failed(case, problem, short)
        else:
            yield timed(case, float(results.findall("mean")[0].attrib["value"]) * 1e-9, short)
    # Either may have kept the test from reaching its benchmarks.
    if problem and not found:
        yield failed(name, problem)
    elif not found and (skip := test.find(".//Skip")) is not None:
        yield skipped(name, _words(skip) or "the test skipped itself")


def _benchmarks(
    element: ElementTree.Element, path: str
) -> Iterator[tuple[str, ElementTree.Element]]:
    for child in element:
        if child.tag == "BenchmarkResults":
            yield f"{path}/{child.attrib['name']}", child
        elif child.tag == "Section":
            yield from _benchmarks(child, f"{path}/{child.attrib['name']}")


def _problem(test: ElementTree.Element) -> str | None:
    if test.find("OverallResult[@success='false']") is None:
        return None
    kinds = ("Expression[@success='false']/Original", "Exception", "Failure", "FatalErrorCondition")
    causes = (_words(cause) for kind in kinds for cause in test.findall(f".//{kind}"))
    return f"its test failed: {next(causes, 'see its output')}"


def _words(element: ElementTree.Element) -> str:
    return " ".join((element.text or "").split())
