"""What `hyperfine --export-json` writes."""

from collections.abc import Iterator

from abreast.harnesses.content import Content, text
from abreast.harnesses.format import Format, failed, numbered, timed
from abreast.verdicts.table import Reading


class Hyperfine(Format):
    name = "hyperfine"
    rank = 13

    def recognises(self, content: Content) -> bool:
        lists = (one["results"] for one in content.objects("results") if "cases" not in one)
        return any(isinstance(found, list) and "command" in str(found[:1]) for found in lists)

    def readings(self, content: Content) -> Iterator[Reading]:
        for export in content.objects("results"):
            results = export["results"]
            for case, result in zip(
                numbered(text(result["command"]) for result in results), results, strict=True
            ):
                # With --ignore-failure, runs that failed are timed like the others.
                if codes := [code for code in result.get("exit_codes", []) if code != 0]:
                    yield failed(case, f"it exited with status {codes[0] or 'unknown'}")
                else:
                    yield timed(case, float(result["median"]))
