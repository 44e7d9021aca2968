"""What the comment and the job summary say."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from abreast.errors import ExitStatus
from abreast.github import commands, runner
from abreast.github.chart import chart
from abreast.github.fitting import clip, fitted
from abreast.github.outcome import Outcome
from abreast.github.request import Request
from abreast.reports import conditions, formatting, markdown
from abreast.reports.formatting import count, printable
from abreast.reports.summary import Line, Note, Summary
from abreast.results.comparison import Comparison

Job = Literal["running", "success", "failure", "cancelled", "skipped"]
_LOG_LINES, _MOST_LINES = 25, 10_000
# What gets room first: a little of each kind, then the rest.
_PRIORITIES = (
    *(("changed", 20), ("log", _LOG_LINES), ("notes", 5), ("variants", 3), ("changed", None)),
    *(("log", None), ("notes", None), ("variants", None), ("unchanged", None)),
)
_MORE_TIME = "set 'budget: {}' in the target branch's config, or narrow the run"
_NOUNS = {
    "changed": "further row",
    "log": "line",
    "notes": "note",
    "variants": "variant",
    "unchanged": "unchanged case",
}


@dataclass(frozen=True)
class Variant:
    name: str
    env: dict[str, str]
    command: list[str]
    output: list[str]


def refusal(message: str, names: list[str], call: str) -> str:
    lines = [clip(line) for line in formatting.log_lines(message, _LOG_LINES)]
    usage = " ".join(f"[--{option} {value}]" for option, value in commands.OPTIONS.items())
    return _render(
        "refusal", call=call, message=lines, usage=[f"/{name} {usage}" for name in names[:50]]
    )


@dataclass(frozen=True)
class Reply:
    request: Request
    job: Job
    outcome: Outcome | None = None

    @staticmethod
    def checked(request: Request, job: Job, outcome: Outcome | None) -> "Reply":
        """A stranger's run can hand over any numbers, and any description of a machine."""
        # A job that did not end has handed over nothing, but an earlier attempt may have.
        reply = Reply(request, job, outcome if job == "success" else None)
        try:
            reply._text(dict.fromkeys(_NOUNS, 0))
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            damaged = Outcome(status=ExitStatus.FAILED, log="Its results are damaged.")
            return Reply(request, job, damaged)
        return reply

    @property
    def status(self) -> ExitStatus:
        return self.outcome.status if self.outcome else ExitStatus.FAILED

    @property
    def is_alert(self) -> bool:
        has_regressed = bool(self._comparison and self._comparison.counts["regressed"])
        return has_regressed or self.status not in (ExitStatus.COMPARED, ExitStatus.UNDECIDED)

    @property
    def answer(self) -> str:
        if self.job == "running":
            return "The benchmarks are under way."
        if self._summary:
            return self._summary.answer
        if not self.outcome:
            how = "was cancelled" if self.job == "cancelled" else "failed"
            return f"No verdict: the job {how}."
        if (
            self.outcome.status in (ExitStatus.BAD_INPUT, ExitStatus.FAILED)
            or self.request.baseline
        ):
            return "No verdict: the benchmarks did not run to their end."
        return {
            ExitStatus.REGRESSED: "Slower: a slowdown was confirmed.",
            ExitStatus.UNDECIDED: "No verdict: a step could not be judged.",
        }.get(self.outcome.status, "No new slowdown.")

    def fitting(self, most_bytes: int) -> str:
        totals = {kind: len(parts) for kind, parts in self._parts.items()}
        return fitted(self._text, totals, _PRIORITIES, most_bytes)

    def _text(self, shown: dict[str, int]) -> str:
        parts, summary = self._parts, self._summary
        left = {kind: len(parts[kind]) - number for kind, number in shown.items()}
        return _render(
            "reply",
            **{kind: parts[kind][:number] for kind, number in shown.items()},
            **self._frame,
            has_places=bool(summary and summary.has_places),
            cut=[count(number, _NOUNS[kind]) for kind, number in left.items() if number],
        )

    @cached_property
    def _frame(self) -> dict[str, object]:
        """What is never cut."""
        request, summary = self.request, self._summary
        facts = {name: clip(text) for name, text in summary.facts.items()} if summary else {}
        named = request.baseline and clip(printable(request.baseline))
        return {
            "request": request,
            "call": request.name,
            "answer": self.answer,
            "job": self.job,
            "url": runner.run_url(),
            "asked": clip(printable(request.asked)),
            "baseline": facts.get("baseline", named),
            "basis": clip(printable(request.basis)),
            "candidate": facts.get("candidate", request.candidate),
            "env": facts.get("env"),
            "benchmarks": self._benchmarks,
            "is_saved": self.outcome.is_saved if self.outcome else None,
            "chart": chart(zip(summary.comparison.cases, summary.lines, strict=True))
            if summary
            else "",
            "effort": clip(f"{summary.effort} {summary.legend}".strip()) if summary else "",
        }

    @property
    def _benchmarks(self) -> str:
        if not (comparison := self._comparison):
            return ""
        failed = {case.names for case in comparison.cases if case.verdict == "failed"}
        states = Counter(
            "failed" if result.names in failed else "stopped" if result.stop else "finished"
            for result in comparison.results
        )
        return ", ".join(f"{number} {state}" for state, number in sorted(states.items()))

    @property
    def _comparison(self) -> Comparison | None:
        return self.outcome.comparison if self.outcome else None

    @cached_property
    def _summary(self) -> Summary | None:
        return Summary(self._comparison, _MORE_TIME) if self._comparison else None

    @cached_property
    def _parts(self) -> dict[str, list[Line] | list[Note] | list[Variant] | list[str]]:
        summary = self._summary
        lines = [Line(*map(clip, vars(line).values())) for line in summary.lines] if summary else []
        notes = summary.notes if summary else []
        return {
            "changed": [line for line in lines if line.verdict != "unchanged"],
            "unchanged": [line for line in lines if line.verdict == "unchanged"],
            "notes": [Note(clip(n.about), clip(n.text), [*map(clip, n.log)]) for n in notes],
            "variants": self._variants,
            "log": [clip(line) for line in self._log],
        }

    @property
    def _log(self) -> list[str]:
        if not (outcome := self.outcome):
            return []
        lines = formatting.log_lines(outcome.nightly, _MOST_LINES)
        is_unexplained = outcome.status == ExitStatus.BAD_INPUT or not self._comparison
        if is_unexplained and outcome.status in (ExitStatus.BAD_INPUT, ExitStatus.FAILED):
            lines += formatting.log_lines(outcome.log, _LOG_LINES)
        return lines

    @property
    def _variants(self) -> list[Variant]:
        """The worst first."""
        if not (self.outcome and (comparison := self._comparison)):
            return []
        setups = {setup.names: setup for setup in self.outcome.setups}
        results = {result.names: result for result in comparison.results}
        variants = []
        for names in dict.fromkeys(case.names for case in comparison.cases):
            if setup := setups.get(names):
                env = conditions.facts(results[names]) | setup.env | comparison.env
                output = formatting.log_lines(setup.output, _MOST_LINES)
                more = (
                    [f"[{count(len(output) - _LOG_LINES, 'more line')}]"]
                    if output[_LOG_LINES:]
                    else []
                )
                variants.append(
                    Variant(
                        clip(printable("/".join(names))),
                        {clip(printable(k)): clip(printable(v)) for k, v in env.items()},
                        [clip(printable(setup.command))] if setup.command else [],
                        [*map(clip, output[:_LOG_LINES]), *more],
                    )
                )
        return variants


def _render(name: str, **values: object) -> str:
    return markdown.templates("abreast.github").get_template(f"{name}.md.j2").render(values)
