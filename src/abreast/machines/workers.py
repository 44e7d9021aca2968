"""Runs a job's work in processes that leave nothing behind, whichever of them is killed."""

import multiprocessing
import multiprocessing.connection
import os
from collections.abc import Callable, Sequence

from abreast.machines import processes


def run_all(works: Sequence[Callable[[], object]]) -> bool:
    """Side by side, until all have ended or one has failed. Tells whether all went well."""
    processes.become_job()
    forking = multiprocessing.get_context("fork")
    workers = [forking.Process(target=_work, args=(work, os.getpid())) for work in works]
    try:
        for worker in workers:
            worker.start()
        # Reaps as it goes.
        while (alive := multiprocessing.active_children()) and not any(w.exitcode for w in workers):
            multiprocessing.connection.wait([worker.sentinel for worker in alive])
    finally:
        for survivor in multiprocessing.active_children():
            survivor.terminate()
            survivor.join()
        if not (went_well := all(worker.exitcode == 0 for worker in workers)):
            processes.kill_orphans()
    return went_well


def _work(work: Callable[[], object], parent: int) -> None:
    # In a session of its own, it outlives a kill of the whole group, and so can clean up.
    os.setsid()
    processes.become_job()
    if os.getppid() == parent:
        work()
