"""run_pack.py PACK"""

import sys

from abreast.engine.jobs import run_pack, start_job

run_pack(start_job(), sys.argv[1])
