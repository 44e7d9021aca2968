"""run_stage.py configure|build BUILD THREADS"""

import sys

try:
    from abreast.engine.jobs import stage_job
except KeyboardInterrupt:
    sys.exit(130)

stage, build, threads = sys.argv[1:]
stage_job(build, "configure" if stage == "configure" else "build", int(threads))
