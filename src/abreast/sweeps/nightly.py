"""Measures and records a branch's new commits, and confirms the steps that they show."""

import sys
import time
from collections import defaultdict
from dataclasses import dataclass

from abreast.config.model import Config
from abreast.errors import ExitStatus, InputError
from abreast.history import marks, timeline
from abreast.history.project import Project
from abreast.history.records import FORMAT, Check, Finding
from abreast.history.timeline import Aliases, Line, Timeline
from abreast.reports.formatting import count, percent, printable
from abreast.reports.summary import Summary
from abreast.results.comparison import CaseResult, Comparison, exact_filter
from abreast.results.layout import PAGE, View
from abreast.sources import revisions
from abreast.sweeps.asking import Asker, between, name_of

_RECENT_POINTS = 30
_MOST_CHECKS = 10
_NEIGHBOURS = 2
_MOST_NAMED = 200
_TOLD = ("regressed", "improved", "unchanged")
Span = tuple[int, int]


@dataclass(frozen=True)
class Nightly:
    project: Project
    asker: Asker
    config: Config
    scope: str

    def run(self) -> ExitStatus:
        self.project.archive.pull()
        tip, due = self._due()
        status = self._measure(due)
        if status == ExitStatus.BAD_INPUT:
            return status
        aliases = Aliases(self.config.history.aliases)
        git = self.project.repository.git
        seen = timeline.read(self.project.archive, git, tip, aliases, _warn)
        outcomes = self._confirm(seen)
        if ExitStatus.REGRESSED not in outcomes:
            print("\nNo new slowdown is confirmed.")
        self.project.archive.push()
        return status or min(outcomes if self.config.fail_on_regression else (), default=status)

    def _due(self) -> tuple[str, list[str]]:
        """The newest commit, and those to measure, oldest first."""
        repository, recorded = self.project.repository, self.project.archive.commits(self.scope)
        first, dots, last = (self.config.commits or "").rpartition("..")
        if first.endswith(".") or (dots and not first):
            raise InputError("Write a branch, or a range like v1.0..main.")
        tip = revisions.resolve(repository, last or "HEAD")
        since = [f"^{revisions.resolve(repository, first)}"] if dots else []
        line = repository.git.run("rev-list", "--first-parent", tip, *since).split()
        if dots:  # With its start, from which the first change counts.
            line = [*line, since[0][1:]]
        else:
            line = line[: next((n for n, commit in enumerate(line) if commit in recorded), 1)]
        most = min(len(line), self.config.most_commits)
        spread = [line[n * (len(line) - 1) // max(1, most - 1)] for n in range(most)]
        if dots and len(line) > most:
            print(f"Taking {most} of {len(line)} commits; --most-commits takes more.")
        due = [commit for commit in reversed(spread) if commit not in {*recorded, tip}]
        return tip, due if self.project.archive.has_whole_run(tip, self.scope) else [*due, tip]

    def _measure(self, due: list[str]) -> ExitStatus:
        if not due:
            print("No commit is new.")
        own = ("alone=true", "record=true")
        questions = [
            (f"Measuring {commit[:10]} ({number} of {len(due)})", [f"candidate={commit}", *own])
            for number, commit in enumerate(due, 1)
        ]
        statuses = []
        for commit, answer in zip(due, self.asker.ask(questions), strict=True):
            about = f"{commit[:10]} {self.project.repository.subject(commit)}"
            if isinstance(answer, Comparison):
                statuses.append(answer.exit_status(fail_on_regression=False))
                where = f" See {View(answer.id).root / PAGE}" if statuses[-1] else ""
                print(printable(f"{about}: {Summary(answer).tally}.{where}"))
            else:
                statuses.append(answer)
                print(printable(f"{about}: not measured."))
        # An old commit that does not build is no news.
        return statuses[-1] if statuses else ExitStatus.COMPARED

    def _confirm(self, seen: Timeline) -> set[ExitStatus]:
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
            by_key = {(line.key.platform, *line.key[:4]): line for line in lines}
            answered = answer.cases if isinstance(answer, Comparison) else []
            cases = {
                k: one for one in answered if (k := (*one.names, one.case, one.metric)) in by_key
            }
            if untold := len(lines) - sum(case.verdict in _TOLD for case in cases.values()):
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
                by_key[found[:5]].checks.append((*span, found))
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
    names = ("platform", "benchmark", "variant")
    chosen = dict.fromkeys(f"{name}={getattr(key, name)}" for key in keys for name in names)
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


def _warn(message: str) -> None:
    print(message, file=sys.stderr)
