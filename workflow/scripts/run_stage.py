"""run_stage.py configure|build BUILD THREADS"""

import sys

from abreast.engine.jobs import stage_job

stage, build, threads = sys.argv[1:]
stage_job(build, "configure" if stage == "configure" else "build", int(threads))
