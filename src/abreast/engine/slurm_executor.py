"""Corrections to the internals of the pinned Slurm executor."""

import asyncio
import shlex
import sys
import time
from typing import Any

_QUICKEST_POLL = 0.5
_SLOWEST_POLL = 30


def correct() -> None:
    import snakemake_executor_plugin_slurm as slurm
    import snakemake_executor_plugin_slurm_jobstep as jobstep

    stock_query = slurm.query_job_status
    last_states: dict[str, str] = {}
    changed_at = time.monotonic()

    async def query(command: str, logger: Any) -> tuple[dict[str, str], float]:
        nonlocal last_states, changed_at
        states, seconds = await stock_query(command, logger)
        if states is None:
            # Given no answer, the executor forgets its jobs and then waits for them for ever.
            return {}, 0.0
        # sacct says "CANCELLED by 0", which the executor takes for still running.
        states = {job: state.partition(" ")[0] for job, state in states.items()}
        if states != last_states:
            last_states, changed_at = states, time.monotonic()
        return states, seconds

    async def sleep(executor: Any) -> None:
        """The stock pause grows by 10 s a poll; this one stays a tenth of the wait so far."""
        started = time.monotonic()
        pause = min(_SLOWEST_POLL, (started - changed_at) / 10)
        await asyncio.sleep(_QUICKEST_POLL)
        while executor.wait and executor.active_jobs and time.monotonic() - started < pause:
            await asyncio.sleep(_QUICKEST_POLL)

    slurm.query_job_status = query
    slurm.Executor.sleep = sleep
    # It guesses the account of the user's last job, which overrides SBATCH_ACCOUNT and the default.
    slurm.get_account = lambda logger: None
    for executor in (slurm.Executor, jobstep.Executor):
        # Pasted into a shell command as it is, so a space in the path would split it.
        executor.get_python_executable = lambda _: shlex.quote(sys.executable)
