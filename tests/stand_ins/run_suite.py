#!/usr/bin/env python3
"""Starts the programs beside it as sycl-bench's run-suite does."""

import subprocess
import sys
from pathlib import Path

if sys.argv[1:] != ["gpu"]:
    sys.exit("Valid profiles are: gpu")
for program in Path(__file__).resolve().with_name("benchmarks").iterdir():
    for size in (1024, 2048) if program.name == "sized" else (1024,):
        options = ["--num-runs=10", "--output=./sycl-bench.csv", "--device=gpu"]
        subprocess.run([program, *options, f"--size={size}", "--local=256"], check=True)
