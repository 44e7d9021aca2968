"""JUnit XML, for the test views of Jenkins, GitLab and their kin."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from abreast.exports.sheet import Sheet
from abreast.reports.summary import Line, Summary
from abreast.results.comparison import CaseResult

_OUTCOMES = {
    "regressed": "failure",
    "failed": "error",
    "undecided": "skipped",
    "skipped": "skipped",
}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write(sheet: Sheet) -> str:
    comparison = sheet.comparison
    tests = defaultdict(list)
    for case, line in zip(comparison.cases, Summary(comparison).lines, strict=True):
        tests[case.names].append((case, line))
    root = Element("testsuites", name="abreast")
    for result in comparison.results:
        name = ".".join(filter(None, result.names)) or "abreast"
        suite = SubElement(root, "testsuite", name=name, time=f"{result.measuring_seconds:.3f}")
        for case, line in tests[result.names]:
            test = SubElement(suite, "testcase", classname=name, name=line.case)
            if outcome := _OUTCOMES.get(case.verdict):
                problem = SubElement(test, outcome, message=_sentence(case, line))
                problem.text = result.log_of(case.note)
            SubElement(test, "system-out").text = _sentence(case, line)
    for element in (root, *root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        for attribute, tag in _COUNTS.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    text = _NOT_XML.sub("\N{REPLACEMENT CHARACTER}", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _sentence(case: CaseResult, line: Line) -> str:
    values = " to ".join(filter(None, [line.baseline, line.candidate]))
    parts = [values, f"{line.change} {line.interval}".strip(), case.note]
    return f"{case.verdict}: {', '.join(filter(None, parts))}"
