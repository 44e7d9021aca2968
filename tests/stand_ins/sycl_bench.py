#!/usr/bin/env python3
"""Takes sycl-bench's options as strictly as it does, and replays recorded rows."""

import os
import sys
from pathlib import Path

name = Path(sys.argv[0]).name
options = dict(word.partition("=")[::2] for word in sys.argv[1:])
assert len(options) == len(sys.argv[1:]), "a flag is repeated"
with Path(os.environ["LAUNCH_LOG"]).open("a") as log:
    print(name, *sys.argv[1:], file=log)
is_new = Path("factor").read_text() == "2"
lines = Path(os.environ["RECORDED"], "sycl-bench.csv").read_text().splitlines(keepends=True)
text = "".join(lines if name == "faulty" else lines[:2])
text = text.replace(",1024,", f",{options.get('--size', 1024)},")
if name == "faulty" and is_new:
    print("SYCL error: out of memory", file=sys.stderr)
    text = "".join(text.splitlines(keepends=True)[:-2])
with Path(options["--output"]).open("a") as output:
    output.write(text.replace("0.00006", "0.00016") if is_new and name == "slower" else text)
