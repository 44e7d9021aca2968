"""run_stage.py configure|build BUILD THREADS"""

import sys

from abreast.engine.jobs import run_stage, start_job

stage, build, threads = sys.argv[1:]
run_stage(start_job(), build, "configure" if stage == "configure" else "build", int(threads))
