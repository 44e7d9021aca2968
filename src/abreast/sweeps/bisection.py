"""Finds the commit that slowed a case."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from abreast.errors import ExitStatus, InputError
from abreast.history.project import Project
from abreast.reports.formatting import percent, printable
from abreast.reports.summary import Summary
from abreast.results.comparison import CaseResult, Comparison, exact_filter
from abreast.sweeps import search
from abreast.sweeps.asking import Asker, between, name_of

_MOST_LISTED = 20


@dataclass
class Bisection:
    project: Project
    asker: Asker
    _case: CaseResult = field(init=False)
    _answers: dict[tuple[str, str], CaseResult | None] = field(default_factory=dict)

    def run(self, good: str, bad: str) -> ExitStatus:
        git = self.project.repository.git
        if good == bad or git.ask("merge-base", "--is-ancestor", good, bad) is None:
            raise InputError("GOOD must be an ancestor of BAD. Name the older one first.")
        [whole] = self.asker.ask([(self._heading(good, bad), between(good, bad))])
        if not isinstance(whole, Comparison):
            return whole
        if not (slower := [case for case in whole.cases if case.verdict == "regressed"]):
            summary = Summary(whole)
            print(f"Nothing to bisect. {summary.answer}")
            for note in summary.notes:
                print(f"{note.about}: {note.text}")
            return whole.exit_status(fail_on_regression=False) or ExitStatus.UNDECIDED
        self._case = case = slower[0]
        others = f", the worst of {len(slower)}; --filter chooses another" if slower[1:] else ""
        print(printable(f"Bisecting {name_of(case)}: {percent(case.change)}{others}."), flush=True)
        self._answers[good, bad] = case
        return self._bisect(good, bad)

    def _bisect(self, good: str, bad: str) -> ExitStatus:
        git = self.project.repository.git
        firsts, descendants = (
            git.run("rev-list", way, "--reverse", bad, f"^{good}").split()
            for way in ("--first-parent", "--ancestry-path")
        )
        # A commit that lacks GOOD's own gains would look slow.
        line = [good, *filter({*descendants}.__contains__, firsts)]

        def judge(pairs: Sequence[tuple[int, int]]) -> list[bool | None]:
            return self._judge([(line[before], line[after]) for before, after in pairs])

        found = search.narrow(len(line) - 1, judge, self.asker.width)
        before, after = line[found.good], line[found.bad]
        if not found.is_confirmed:
            print("\nNo single commit accounts for it; it may have crept in over these:")
            return self._list(line[1:])
        if found.untold:
            print(f"\nIt is one of these {len(found.untold) + 1}; only the last could be judged:")
            return self._list(line[found.good + 1 : found.bad + 1])
        for parent in git.run("rev-parse", f"{after}^@").split():
            fork = git.ask("merge-base", before, parent)
            if fork and fork != parent and self._judge([(fork, parent)])[0]:
                print(printable(f"It came with the merge {self._describe(after)}"), flush=True)
                return self._bisect(fork, parent)
        step = self._answers[before, after]
        assert step
        print(f"\nFirst slow commit: {printable(self._describe(after, 40))}")
        interval = f"[{percent(step.low)}, {percent(step.high)}]"
        print(f"  {percent(step.change)} {interval} against {before[:10]}")
        return ExitStatus.COMPARED

    def _judge(self, pairs: list[tuple[str, str]]) -> list[bool | None]:
        case = self._case
        margin = search.margin(1 if case.change is None else case.change)
        only = [f"{key}={name}" for key, name in case.names_by_key.items()]
        only += [f"filter={exact_filter([case])}", f"margin={margin * 100:.3f}%"]
        new = [pair for pair in pairs if pair not in self._answers]
        answers = self.asker.ask([(self._heading(*pair), [*between(*pair), *only]) for pair in new])
        for pair, answer in zip(new, answers, strict=True):
            rows = answer.cases if isinstance(answer, Comparison) else []
            own = next((r for r in rows if (r.case, r.metric) == (case.case, case.metric)), None)
            self._answers[pair] = own
            why = next((row.note for row in rows if row.note), "it cannot be measured")
            about = f"{pair[0][:10]}..{self._describe(pair[1])}"
            print(printable(f"  {about}: {_outcome(own, why)}"), flush=True)
        found = (self._answers[pair] for pair in pairs)
        return [search.IS_SLOW.get(one.verdict) if one else None for one in found]

    def _list(self, commits: list[str]) -> ExitStatus:
        for commit in commits[:_MOST_LISTED]:
            print(printable(f"  {self._describe(commit)}"))
        if more := commits[_MOST_LISTED:]:
            print(f"  and {len(more)} more, up to {more[-1][:10]}")
        return ExitStatus.UNDECIDED

    def _heading(self, before: str, after: str) -> str:
        return f"Comparing {before[:10]} with {after[:10]}"

    def _describe(self, commit: str, digits: int = 10) -> str:
        return f"{commit[:digits]} {self.project.repository.subject(commit)}"


def _outcome(case: CaseResult | None, why: str) -> str:
    if case and case.verdict in search.IS_SLOW:
        return f"{'slow' if search.IS_SLOW[case.verdict] else 'not slow'} ({percent(case.change)})"
    is_open = case and case.verdict == "undecided"
    return f"skipped ({'undecided' if is_open else why.removeprefix('candidate: ')})"
