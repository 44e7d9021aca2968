"""What `critcmp --export` prints."""

from collections.abc import Iterator

from abreast.harnesses.content import Content, text
from abreast.harnesses.format import Format, timed
from abreast.verdicts.table import Reading


class Critcmp(Format):
    name = "critcmp"
    rank = 12

    def recognises(self, content: Content) -> bool:
        return any(isinstance(d["benchmarks"], dict) for d in content.objects("name", "benchmarks"))

    def readings(self, content: Content) -> Iterator[Reading]:
        for export in content.objects("name", "benchmarks"):
            for case, entry in export["benchmarks"].items():
                estimates = {k.lower(): v for k, v in entry["criterion_estimates_v1"].items()}
                yield timed(text(case), float(estimates["mean"]["point_estimate"]) * 1e-9)
