#!/usr/bin/env python3
"""Takes compute-benchmarks' options as strictly as it does, and replays recorded rows."""

import os
import re
import sys
from pathlib import Path

RECORDED = Path(os.environ["RECORDED"])
options = dict(word.removeprefix("--").partition("=")[::2] for word in sys.argv[1:])
assert len(options) == len(sys.argv[1:]), "a flag is repeated"
with Path(os.environ["LAUNCH_LOG"]).open("a") as log:
    print(*sys.argv[1:], file=log)
file = "compute-benchmarks-list.txt" if "noop" in options else "compute-benchmarks.csv"
header, *rows = (RECORDED / file).read_text().splitlines()
terms = options.get("argFilter", "").split()
terms += [f"size={options['size']}"] if "size" in options else []
print(header)
for row in rows:
    test, parameters = re.match(r"(\w+)\((.*)\)", row).groups()
    is_wanted = test == options.get("test", options.get("testFilter", test))
    if is_wanted and {*terms} <= {*parameters.split()}:
        is_slower = "10KB" in row and Path("factor").read_text() == "2"
        print(row.replace(",100.", ",200.") if is_slower else row)
