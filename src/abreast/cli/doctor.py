"""abreast doctor."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from abreast.engine.session import Session
from abreast.errors import ExitStatus, InputError
from abreast.files import locked
from abreast.machines import gpus
from abreast.planning.plan import Plan
from abreast.reports.formatting import count, few, log_lines
from abreast.scheduling import slurm, trials
from abreast.scheduling.requests import Request, Site
from abreast.scheduling.trials import Findings, Questions

Check = tuple[str, str]
"""How it went, and what was found."""
_OK, _NOTE, _FAILED = "ok", "note", "FAILED"


def examine(session: Session) -> ExitStatus:
    failures = 0
    for outcome, text in _checks(session):
        failures += outcome == _FAILED
        print(f"{outcome:<7}", "\n        ".join(log_lines(text, 20)), flush=True)
    print(f"\n{count(failures, 'check')} failed." if failures else "\nAll is in order.")
    return ExitStatus.FAILED if failures else ExitStatus.COMPARED


def _checks(session: Session) -> Iterator[Check]:
    try:
        yield _OK, f"config: {few([*map(str, session.loaded.files)]) or 'none needed'}"
        if session.site:
            names = dict.fromkeys(node.partition for node in slurm.all_nodes())
            yield _OK, f"Slurm answers, with the partitions {few(list(names), 20)}"
        plan, _ = session.make_plan(is_dry_run=True)
    except InputError as error:
        yield _FAILED, str(error)
        return
    yield _OK, f"revisions and tools for {count(len(plan.results), 'result')}"
    if any(task.lacks_ccache for task in plan.builds.values()):
        yield _NOTE, "install ccache to compile only what a change touches"
    with ExitStack() as held:
        locks = []
        for place in (plan.store.root, Path.cwd()):
            try:
                folder = held.enter_context(
                    tempfile.TemporaryDirectory(prefix=".abreast-", dir=place)
                )
                held.enter_context(locked(Path(folder, "lock")))
            except OSError as error:
                yield _FAILED, f"cannot write and lock in {place}: {error.strerror}. Use another."
                return
            locks.append(Path(folder, "lock"))
            yield (
                _OK,
                f"{place}: files and locks, {shutil.disk_usage(place).free / 1e9:,.1f} GB free",
            )
        yield from _try_machines(plan, session.site, locks)


def _try_machines(plan: Plan, site: Site | None, locks: list[Path]) -> Iterator[Check]:
    """One tiny job for each kind that a comparison would submit."""
    asked: defaultdict[Request | None, Questions] = defaultdict(lambda: Questions(locks=locks))
    for build in plan.builds.values():
        if site and build.recipe:
            asked[site.for_building(build.platform)].builds.append(build)
    for task in plan.results.values():
        platforms = asked[site.for_measuring(task.subject) if site else None].platforms
        platforms += [
            part.platform for part in task.subject.parts if part.platform not in platforms
        ]
    if not site:
        yield from _judged("this machine", asked[None], trials.look(asked[None]))
        return
    jobs = [(request, questions) for request, questions in asked.items() if request]
    yield _NOTE, f"waiting for {count(len(jobs), 'tiny job')}"
    replies = trials.run(site, jobs, locks[-1].parent)
    for (request, questions), findings in zip(jobs, replies, strict=True):
        yield from _judged(f"{request.place} ({request.summary})", questions, findings)


def _judged(where: str, questions: Questions, findings: Findings) -> Iterator[Check]:
    if stop := findings.stop:
        yield _FAILED, f"{where}: {stop.reason}.\n{stop.log}"
        return
    problems = list(dict.fromkeys(findings.problems))
    for platform in questions.platforms:
        if (gpu := platform.settings.gpu) and findings.architectures.get(platform.name) == []:
            variable = gpus.DEVICE_LISTS[gpu.api]
            problems.append(
                f"{platform.name}: no {gpu.api} GPU shows. Check the driver and {variable}."
            )
    for problem in problems:
        yield _FAILED, f"{where}, on {findings.host}: {problem}"
    if not problems:
        seen = sorted({one for found in findings.architectures.values() for one in found})
        yield (
            _OK,
            f"{where}, on {findings.host}" + (f": GPU architecture {few(seen)}" if seen else ""),
        )
