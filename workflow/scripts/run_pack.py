"""run_pack.py PACK"""

import sys

from abreast.engine.jobs import pack_job

pack_job(sys.argv[1])
