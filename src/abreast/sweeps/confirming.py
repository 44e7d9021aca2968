"""Settles the steps that a history suggests by interleaved comparisons, and alerts on them."""

import time
from collections import defaultdict
from dataclasses import dataclass

from abreast.errors import ExitStatus
from abreast.history import marks
from abreast.history.project import Project
from abreast.history.records import FORMAT, Check, Finding
from abreast.history.timeline import Line, Timeline
from abreast.reports.formatting import count, percent, printable
from abreast.results.comparison import PLACE_KEYS, CaseResult, Comparison, exact_filter
from abreast.results.layout import PAGE, View
from abreast.sources import revisions
from abreast.sweeps.asking import Asker, between, name_of
from abreast.sweeps.search import IS_SLOW

_RECENT_POINTS = 30
_MOST_CHECKS = 10
_NEIGHBOURS = 2
_MOST_NAMED = 200
Span = tuple[int, int]


@dataclass(frozen=True)
class Confirmer:
    project: Project
    asker: Asker
    scope: str

    def confirm(self, seen: Timeline) -> set[ExitStatus]:
        """Has REGRESSED if a slowdown is confirmed, and UNDECIDED if a step cannot be judged."""
        suspects: defaultdict[Span, list[Line]] = defaultdict(list)
        for line in (line for line in seen.lines if self.scope in line.scopes):
            recent = line.at[-_RECENT_POINTS:][0]
            for mark in marks.of(line, with_recent_jumps=True):
                if not mark.was_tried and mark.is_worse and mark.before >= recent:
                    suspects[mark.before, mark.after].append(line)
        latest = {span: suspects[span] for span in sorted(suspects)[-_MOST_CHECKS:]}
        if left := len(suspects) - len(latest):
            print(f"Left for the next run: {count(left, 'older suspected step')}.")
        outcomes = self._check(seen, latest)
        # Noise can shift a step by a point or two.
        wider: defaultdict[Span, list[Line]] = defaultdict(list)
        for span, line in ((span, line) for span, lines in latest.items() for line in lines):
            if (around := _widened(line, span)) != span and _is_unexplained(line, span, around):
                wider[around].append(line)
        return outcomes | self._check(seen, wider)

    def _check(self, seen: Timeline, suspects: dict[Span, list[Line]]) -> set[ExitStatus]:
        """Compares across each span, alerts, and notes the findings on its lines."""
        ends = {span: (seen.commits[span[0]].id, seen.commits[span[1]].id) for span in suspects}
        questions = [
            (
                f"Checking {count(len(lines), 'suspected step')} at {ends[span][1][:10]}",
                [*between(*ends[span]), *_only(lines)],
            )
            for span, lines in suspects.items()
        ]
        outcomes = set()
        for (span, lines), answer in zip(suspects.items(), self.asker.ask(questions), strict=True):
            before, after = ends[span]
            by_key = {line.key.names: line for line in lines}
            answered = answer.cases if isinstance(answer, Comparison) else []
            cases = {
                k: one for one in answered if (k := (*one.names, one.case, one.metric)) in by_key
            }
            if untold := len(lines) - sum(case.verdict in IS_SLOW for case in cases.values()):
                advice = self._advice(before, after)
                print(f"\nAt {after[:10]}, {count(untold, 'step')} could not be judged. {advice}")
                outcomes.add(ExitStatus.UNDECIDED)
            slower = [case for case in cases.values() if case.verdict == "regressed"]
            if slower and isinstance(answer, Comparison):
                # Before the check is stored, after which it is never told again.
                print(f"\n{self._alert(ends[span], slower, answer)}", flush=True)
                outcomes.add(ExitStatus.REGRESSED)
            findings = [Finding(*key, case.verdict, case.change) for key, case in cases.items()]
            for found in findings:
                by_key[found.names].checks.append((*span, found))
            self._store(before, after, findings)
        return outcomes

    def _store(self, before: str, after: str, findings: list[Finding]) -> None:
        if findings:
            check = Check(
                format=FORMAT,
                recorded=time.time(),
                before=before,
                after=after,
                scope=self.scope,
                findings=findings,
            )
            self.project.archive.add(check)

    def _advice(self, before: str, after: str) -> str:
        if revisions.exists(self.project.repository, before):
            return f"See 'abreast compare {before[:10]} {after[:10]}'."
        return "This clone lacks the commit before. Fetch it all, as with 'fetch-depth: 0'."

    def _alert(self, pair: tuple[str, str], slower: list[CaseResult], answer: Comparison) -> str:
        before, after = pair
        repository = self.project.repository
        lines = [f"Confirmed slower at {after[:10]} {repository.subject(after)}"]
        if (span := int(repository.git.run("rev-list", "--count", after, f"^{before}"))) > 1:
            lines = [f"Confirmed slower within the {span} commits up to {after[:10]}"]
        lines += [f"  {percent(case.change):>7}  {name_of(case)}" for case in slower]
        lines += [f"  Report: {View(answer.id).root / PAGE}"]
        lines += [f"  To find the commit: abreast bisect {before[:10]} {after[:10]}"] * (span > 1)
        return "\n".join(map(printable, lines))


def _only(lines: list[Line]) -> list[str]:
    keys = [line.key for line in lines]
    chosen = dict.fromkeys(f"{name}={getattr(key, name)}" for key in keys for name in PLACE_KEYS)
    return [*chosen, *([f"filter={exact_filter(keys)}"] if len(keys) <= _MOST_NAMED else [])]


def _widened(line: Line, span: Span) -> Span:
    first, last = (int(index) for index in line.at.searchsorted(span))
    around = line.at[max(0, first - _NEIGHBOURS) : last + _NEIGHBOURS + 1]
    return int(around[0]), int(around[-1])


def _is_unexplained(line: Line, span: Span, around: Span) -> bool:
    """Nothing changed just there, and no slowdown nearby is known."""
    verdicts = {(before, after): found.verdict for before, after, found in line.checks}
    nearby = (
        v for (before, after), v in verdicts.items() if before < around[1] and around[0] < after
    )
    return verdicts.get(span) == "unchanged" and "regressed" not in nearby
