"""The words and cells of a report, which the terminal and Markdown only lay out."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from abreast.reports import conditions, formatting
from abreast.reports.formatting import count, few, printable
from abreast.results.comparison import (
    VERDICTS,
    CaseResult,
    Comparison,
    Heading,
    Place,
    ResultSummary,
)
from abreast.sources.sides import Revision
from abreast.verdicts.table import EVERY_CASE, labelled

_LOG_LINES = 25
_MORE_TIME = "run again with --budget {}, which continues from here"


@dataclass(frozen=True)
class Line:
    verdict: str
    place: str
    case: str
    baseline: str
    candidate: str
    change: str
    interval: str
    pairs: str


@dataclass(frozen=True)
class Note:
    about: str
    text: str
    log: list[str]


class Summary:
    def __init__(self, comparison: Comparison, more_time: str = _MORE_TIME) -> None:
        """`more_time` tells the reader how to get a larger budget, which goes in its braces."""
        self.comparison, self._more_time = comparison, more_time
        places = [result.names for result in comparison.results]
        self._varying = [len(set(names)) > 1 for names in zip(*places, strict=True)]
        self.has_places = any(self._varying)
        self.lines = [self._line(case) for case in comparison.cases]

    @property
    def tally(self) -> str:
        counts = self.comparison.counts
        return ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])

    @property
    def answer(self) -> str:
        counts, total = self.comparison.counts, len(self.comparison.cases)
        if not total:
            return "Nothing was compared: the filter matches no case. Loosen it."
        tally = self.tally
        if counts["measured"] and not (
            counts["failed"] or counts["regressed"] or counts["unchanged"] or counts["improved"]
        ):
            is_meant = self.comparison.basis == "none"
            return f"{'One revision' if is_meant else 'No comparison was made'}: {tally}."
        if counts["regressed"]:
            is_timed = self.comparison.cases[0].unit == "s"
            return f"{'Slower' if is_timed else 'Worse'}: {tally}."
        if counts["failed"] or not counts["unchanged"] + counts["improved"] + counts["undecided"]:
            return f"Incomplete: {tally}."
        if counts["improved"]:
            improved = [case for case in self.comparison.cases if case.verdict == "improved"]
            return f"{'Faster' if improved[0].unit == 's' else 'Better'}: {tally}."
        if not counts["unchanged"]:
            return f"No verdict: {tally}."
        return f"{'No change found so far' if counts['undecided'] else 'No change'}: {tally}."

    @property
    def facts(self) -> dict[str, str]:
        return heading_facts(self.comparison)

    @property
    def effort(self) -> str:
        if self.comparison.remarks:
            return printable(" ".join(self.comparison.remarks))
        launches = count(self.comparison.launches, "launch", "launches")
        return f"{launches} in {formatting.duration(self.comparison.measuring_seconds)}."

    @property
    def legend(self) -> str:
        resolutions = sorted(
            {r for one in self.comparison.results for r in one.resolutions.values()}
        )
        bounds = " or ".join(f"±{resolution * 100:g}%" for resolution in resolutions)
        return (
            f"Unchanged means shown to be within {bounds}."
            if self.comparison.counts["unchanged"] and bounds
            else ""
        )

    @property
    def notes(self) -> list[Note]:
        """Why cases failed or were skipped, and what would decide the undecided."""
        cases_by_place: defaultdict[tuple[str, ...], list[CaseResult]] = defaultdict(list)
        for case in self.comparison.cases:
            cases_by_place[case.names].append(case)
        notes: list[Note] = []
        shown_logs: set[str] = set()
        for result in self.comparison.results:
            by_note: defaultdict[tuple[str, str], list[CaseResult]] = defaultdict(list)
            for case in cases_by_place[result.names]:
                is_stopped = result.stop and (case.note == result.stop.reason or not case.note)
                if not is_stopped and (case.note or case.verdict == "undecided"):
                    by_note[case.verdict, case.note].append(case)
            for (verdict, note), cases in by_note.items():
                log = result.log_of(note)
                lines = [] if log in shown_logs else formatting.log_lines(log, _LOG_LINES)
                shown_logs.add(log)
                is_open = not note or any(case.more_pairs for case in cases)
                outlook = _what_would_decide(result, cases, self._more_time) if is_open else ""
                reasons = filter(None, [outlook, note])
                text = f"{verdict.capitalize()}: {'; '.join(reasons)}"
                notes.append(Note(_about(result, cases), printable(text.rstrip(".") + "."), lines))
            for remark in conditions.remarks(result):
                notes.append(Note(_about(result, []), printable(remark), []))
        return [*notes, *self._stops()]

    def _stops(self) -> Iterator[Note]:
        """One cause may have stopped very many results."""
        places = defaultdict(list)
        for result in self.comparison.results:
            if result.stop:
                places[result.stop].append("/".join(result.names))
        for stop, names in places.items():
            text = f"{'Failed' if stop.is_failure else 'Undecided'}: {stop.reason.rstrip('.')}."
            log = formatting.log_lines(stop.log, _LOG_LINES)
            yield Note(printable(few(names)), printable(text), log)

    @property
    def machines(self) -> list[tuple[str, dict[str, str]]]:
        """Each set of conditions once, with the results that it is about."""
        alike = defaultdict(list)
        for result in self.comparison.results:
            if facts := conditions.facts(result):
                alike[tuple(facts.items())].append("/".join(result.names))
        return [
            (printable(few(names)), {printable(name): printable(value) for name, value in facts})
            for facts, names in alike.items()
        ]

    def _place(self, place: Place) -> str:
        return printable(
            "/".join(
                n for n, varies in zip(place.names, self._varying, strict=True) if varies and n
            )
        )

    def _line(self, case: CaseResult) -> Line:
        baseline, candidate = formatting.quantities((case.baseline, case.candidate), case.unit)
        is_bounded = case.low is not None and case.high is not None
        interval = f"[{formatting.percent(case.low)}, {formatting.percent(case.high)}]"
        return Line(
            case.verdict,
            self._place(case),
            printable(labelled(case.case, case.metric)),
            printable(baseline),
            printable(candidate),
            formatting.percent(case.change, 1 if case.pairs else 2),
            interval if is_bounded else "",
            str(case.pairs or ""),
        )


def heading_facts(heading: Heading) -> dict[str, str]:
    facts = {
        "baseline": _side(heading.baseline, heading.contrast.get("baseline", {})),
        "candidate": _side(heading.candidate, heading.contrast.get("candidate", {})),
        "filter": heading.filter,
        "env": _env(heading.env),
    }
    if heading.basis == "none":
        del facts["baseline"]
    if heading.baseline_env is not None:
        before, now = (_env(own or {}) or "none" for own in (heading.baseline_env, heading.env))
        facts["env"] = f"baseline: {before}; candidate: {now}"
    return {name: printable(value) for name, value in facts.items() if value}


def _env(variables: dict[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in variables.items())


def _side(revision: Revision, contrast: dict[str, str]) -> str:
    setup = ", ".join(f"{kind} {name}" for kind, name in contrast.items())
    return f"{setup} at {_revision(revision)}" if setup else _revision(revision)


def _revision(revision: Revision) -> str:
    if revision.commit is None:
        return revision.name
    name = "" if revision.commit.startswith(revision.name) else f" ({revision.name})"
    return f"{revision.commit[:10]}{name} {revision.subject}".rstrip()


def _about(result: ResultSummary, cases: list[CaseResult]) -> str:
    names = [labelled(case.case, case.metric) for case in cases if case.case != EVERY_CASE]
    return printable(": ".join(filter(None, ["/".join(filter(None, result.names)), few(names)])))


def _what_would_decide(result: ResultSummary, cases: list[CaseResult], more_time: str) -> str:
    used = f"the budget of {formatting.duration(result.budget_seconds)} ran out"
    missing = [case.more_pairs for case in cases if case.more_pairs]
    if not missing or result.budget_to_decide is None:
        return f"{used}, and no decision is in sight. Try a quieter machine or a wider 'resolution'"
    which = (
        "it"
        if len(cases) == 1
        else "them"
        if len(missing) == len(cases)
        else f"{len(missing)} of them"
    )
    # The estimate is a midpoint, so ask for room: an unused budget costs nothing.
    enough = formatting.budget(2 * max(result.budget_to_decide, result.budget_seconds))
    return (
        f"{used}. About {count(max(missing), 'more pair')} should decide {which}: "
        f"{more_time.format(enough)}"
    )
