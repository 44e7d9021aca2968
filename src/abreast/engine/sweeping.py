"""Starts a nightly run or a bisection from a session's settings."""

import argparse
import signal
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from abreast.errors import ExitStatus, InputError
from abreast.history.project import Project, scope_of
from abreast.planning import baselines
from abreast.planning.planner import open_store
from abreast.planning.sides import open_own_project
from abreast.sources import revisions
from abreast.sweeps.asking import Asker

if TYPE_CHECKING:
    from abreast.engine.session import Session

# On a cluster each comparison waits in the queue, so several had better wait at once.
_NIGHTLY_WIDTH, _BISECTION_WIDTH = 5, 3


def nightly(profiles: Sequence[str], session: "Session") -> ExitStatus:
    from abreast.sweeps.nightly import Nightly  # It loads numpy.

    project, asker = _prepare(profiles, session, _NIGHTLY_WIDTH)
    scope = scope_of(session.loaded.config, on_cluster=bool(session.site))
    return Nightly(project, asker, scope).run()


def bisect(profiles: Sequence[str], good: str, bad: str, session: "Session") -> ExitStatus:
    from abreast.sweeps.bisection import Bisection

    project, asker = _prepare(profiles, session, _BISECTION_WIDTH)
    if saved := baselines.look_up(good, project, None):
        if not (saved.record and saved.record.commit) or saved.record.dirty:
            raise InputError(f"no clean commit is saved as {saved.name}. Name a revision.")
        good = saved.record.commit
    ends = (
        revisions.resolve(project.repository, one.removeprefix(baselines.GIT))
        for one in (good, bad)
    )
    return Bisection(project, asker).run(*ends)


def typed_profiles() -> list[str]:
    """Snakemake keeps only what its profiles say, not their names."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--profile", action="append", default=[])
    return list(parser.parse_known_args()[0].profile)


def _prepare(profiles: Sequence[str], session: "Session", width: int) -> tuple[Project, Asker]:
    loaded = session.loaded
    if loaded.config.is_contrast:
        raise InputError("This follows commits. Remove the sides' 'variant' and 'platform'.")
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    store = open_store(loaded)
    asker = Asker.of(loaded, store, profiles, width if session.site else 1)
    return open_own_project(loaded, store, [None]), asker
