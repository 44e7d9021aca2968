"""A script: runs a command, and writes the most memory that any one of its processes held.

Linux counts a parent's memory into its child's peak, so the parent must be small. This one is a
bare Python that imports nothing it can do without.
"""

import os
import signal
import sys

if __name__ == "__main__":
    report, *argv = sys.argv[1:]
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    if (child := os.fork()) == 0:
        try:
            os.execvp(argv[0], argv)
        except OSError as error:
            sys.exit(f"could not start: {error.strerror}: {argv[0]}")
    _, status, usage = os.wait4(child, 0)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    os.write(os.open(report, os.O_WRONLY), b"%d" % (usage.ru_maxrss * bytes_per_unit))
    if os.WIFSIGNALED(status):
        os.kill(os.getpid(), os.WTERMSIG(status))
    sys.exit(os.waitstatus_to_exitcode(status))
