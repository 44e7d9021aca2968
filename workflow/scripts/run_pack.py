"""run_pack.py PACK"""

import sys

try:
    from abreast.engine.jobs import pack_job
except KeyboardInterrupt:
    sys.exit(130)

pack_job(sys.argv[1])
