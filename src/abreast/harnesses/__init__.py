"""Benchmark harnesses, one file each. Nothing after them knows which one made a row."""

from abreast.harnesses.cargo_criterion import CargoCriterion
from abreast.harnesses.catch2 import Catch2
from abreast.harnesses.compute_benchmarks import ComputeBenchmarks
from abreast.harnesses.criterion import Criterion
from abreast.harnesses.cub import Cub
from abreast.harnesses.google_benchmark import GoogleBenchmark
from abreast.harnesses.harness import Harness
from abreast.harnesses.nvbench import NVBench
from abreast.harnesses.plain_json import PlainJson
from abreast.harnesses.regex import Regex
from abreast.harnesses.sycl_bench import SyclBench
from abreast.harnesses.whole_command import WholeCommand

HARNESSES: dict[str, Harness] = {
    harness.name: harness
    for harness in (
        *(GoogleBenchmark(), Criterion(), CargoCriterion(), NVBench(), Cub()),
        *(ComputeBenchmarks(), SyclBench(), Catch2(), WholeCommand(), Regex(), PlainJson()),
    )
}
