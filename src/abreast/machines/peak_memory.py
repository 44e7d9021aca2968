"""A script: runs a command, and writes the peak memory of any one of its processes, and its time.

Linux counts a parent's memory into its child's peak. So a small shell starts the command and
leaves, and this process adopts the orphan.
"""

import ctypes
import os
import signal
import sys
import time

_PR_SET_CHILD_SUBREAPER = 36
_START = 'report=$1; shift; "$@" & echo $! >"$report"'

if __name__ == "__main__":
    report, *argv = sys.argv[1:]
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    shell_argv = ["sh", "-c", _START, "sh", report, *argv]
    started = time.perf_counter()
    os.waitpid(os.posix_spawn("/bin/sh", shell_argv, os.environ, setsigdef=ignored_by_python), 0)
    with open(report, "r+") as file:  # noqa: PTH123 (pathlib is slow to import)
        orphan = int(file.read())
        file.seek(0)
        file.truncate()
        _, status, usage = os.wait4(orphan, 0)
        file.write(f"{usage.ru_maxrss * 1024} {time.perf_counter() - started}")
    if os.WIFSIGNALED(status):
        os.kill(os.getpid(), os.WTERMSIG(status))
    sys.exit(os.waitstatus_to_exitcode(status))
