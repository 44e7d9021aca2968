"""From a finished comparison to a history's run, or a saved baseline."""

import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime

from abreast.exports.sheet import Measured, Sheet
from abreast.history.records import FORMAT, Baseline, Commit, KeptTree, Point, Result, Run
from abreast.machines import environment
from abreast.sources.git import Git
from abreast.sources.sides import Side
from abreast.verdicts.sample import quartiles
from abreast.verdicts.table import CANDIDATE


def is_whole(sheet: Sheet) -> bool:
    """All of the candidate was measured."""
    is_stopped = any(result.stop for result in sheet.comparison.results)
    return bool(sheet.side(CANDIDATE)) and not is_stopped and not sheet.failures(CANDIDATE)


def run_of(sheet: Sheet, side: Side, scope: str) -> Run:
    """Measurements that were recorded before make the same run again."""
    commit, comparison = str(side.revision.commit), sheet.comparison
    committed = side.trees[0].git.show(commit, "%ct")
    times = [datetime.fromisoformat(r.measured_at) for r in comparison.results if r.measured_at]
    return Run(
        format=FORMAT,
        recorded=max((one.timestamp() for one in times), default=0),
        commit=Commit(id=commit, subject=side.revision.subject, time=int(committed)),
        scope=scope,
        is_partial=not is_whole(sheet),
        env=comparison.env,
        results=list(_results(sheet, with_launches=False)),
    )


def baseline_of(sheet: Sheet, side: Side, name: str, env: Mapping[str, str]) -> Baseline:
    return Baseline(
        format=FORMAT,
        recorded=time.time(),
        name=name,
        commit=side.revision.commit,
        subject=side.revision.subject,
        dirty=side.revision.dirty,
        key=side.key,
        trees=[KeptTree(path=one.path, commit=one.commit, tree=one.tree) for one in side.trees],
        env=environment.keepable(env),
        results=list(_results(sheet, with_launches=True)),
    )


def keep_files(side: Side) -> None:
    """Copies its files into the store, so that it can be built when its branch is long gone."""
    for tree in side.trees:
        git = tree.git
        only_store = Git(git.directory, git.new_objects, git.new_objects)
        wanted = git.run("rev-list", "--objects", "--no-object-names", tree.tree).split()
        if missing := only_store.missing(wanted):
            (packs := git.new_objects / "pack").mkdir(exist_ok=True)
            git.run("pack-objects", "--quiet", packs / "pack", stdin="\n".join([*missing, ""]))


def _results(sheet: Sheet, *, with_launches: bool) -> Iterator[Result]:
    by_place: defaultdict[tuple[str, ...], list[Measured]] = defaultdict(list)
    for one in sheet.side(CANDIDATE):
        by_place[one.result.names].append(one)
    for summary in sheet.comparison.results:
        if summary.machine and (cases := by_place[summary.names]):
            yield Result(
                **summary.names_by_key,
                hardware=summary.machine.hardware,
                points=[_point(one) for one in cases],
                host=summary.machine.host if with_launches else "",
                launches=[one.launches for one in cases] if with_launches else [],
            )


def _point(one: Measured) -> Point:
    low, high = quartiles(sorted(one.launches))
    value, spread = (float(f"{x:.6g}") for x in (statistics.median(one.launches), (high - low) / 2))
    case = one.result
    return Point(case.case, case.metric, case.unit, case.direction, value, spread)
