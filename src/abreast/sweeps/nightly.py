"""Measures and records a branch's new commits, and confirms the steps that they show."""

from dataclasses import dataclass

from abreast.errors import ExitStatus, InputError
from abreast.history import timeline
from abreast.history.archive import warn
from abreast.history.project import Project
from abreast.history.timeline import Aliases
from abreast.reports.formatting import printable
from abreast.reports.summary import Summary
from abreast.results.comparison import Comparison
from abreast.results.layout import PAGE, View
from abreast.sources import revisions
from abreast.sweeps.asking import Asker
from abreast.sweeps.confirming import Confirmer


@dataclass(frozen=True)
class Nightly:
    project: Project
    asker: Asker
    scope: str

    def run(self) -> ExitStatus:
        project, config = self.project, self.project.loaded.config
        project.archive.pull()
        tip, due = self._due()
        status = self._measure(due)
        if status == ExitStatus.BAD_INPUT:
            return status
        aliases = Aliases(config.history.aliases)
        seen = timeline.read(project.archive, project.repository.git, tip, aliases, warn)
        outcomes = Confirmer(project, self.asker, self.scope).confirm(seen)
        if ExitStatus.REGRESSED not in outcomes:
            print("\nNo new slowdown is confirmed.")
        project.archive.push()
        return status or min(outcomes if config.fail_on_regression else (), default=status)

    def _due(self) -> tuple[str, list[str]]:
        """The newest commit, and those to measure, oldest first."""
        repository, config = self.project.repository, self.project.loaded.config
        recorded = self.project.archive.commits(self.scope)
        first, dots, last = (config.commits or "").rpartition("..")
        if first.endswith(".") or (dots and not first):
            raise InputError("Write a branch, or a range like v1.0..main.")
        tip = revisions.resolve(repository, last or "HEAD")
        since = [f"^{revisions.resolve(repository, first)}"] if dots else []
        line = repository.git.run("rev-list", "--first-parent", tip, *since).split()
        if dots:  # With its start, from which the first change counts.
            line = [*line, since[0][1:]]
        else:
            line = line[: next((n for n, commit in enumerate(line) if commit in recorded), 1)]
        most = min(len(line), config.most_commits)
        spread = [line[n * (len(line) - 1) // max(1, most - 1)] for n in range(most)]
        if dots and len(line) > most:
            print(f"Taking {most} of {len(line)} commits; --most-commits takes more.")
        due = [commit for commit in reversed(spread) if commit not in recorded and commit != tip]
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
