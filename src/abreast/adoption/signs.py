"""Tells from source files which harness they use, and from names what is a benchmark."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Literal

from abreast.harnesses import HARNESSES

BENCHMARK_WORD = re.compile(r"bench|(?<![a-z])perf(ormance|tests?)?(?![a-z])", re.IGNORECASE)
_COMPILED = (".c", ".cc", ".cpp", ".cxx", ".cu")
_VENDORED = re.compile(
    r"(third|3rd)[-_]?party|vendor(ed)?|extern(als?)?|ext|_?deps|subprojects", re.IGNORECASE
)


def text_of(files: Iterable[Path]) -> str:
    texts = []
    for file in files:
        with suppress(OSError):  # A generated source does not exist yet.
            texts.append(file.read_text(errors="replace"))
    return "\n".join(texts)


def harness_in(text: str, language: Literal["cpp", "rust"]) -> str | None:
    for name, harness in HARNESSES.items():
        sign = harness.cpp_sign if language == "cpp" else harness.rust_sign
        if sign and re.search(sign, text):
            return name
    return None


def benchmark_sources(source: Path, submodules: list[str]) -> list[str]:
    """The project's own C++ files that use a known harness, whether or not anything builds them."""
    paths = (path.relative_to(source) for path in source.rglob("*.c*"))
    own = (p for p in paths if p.suffix in _COMPILED and not is_vendored(p, submodules))
    return sorted(str(path) for path in own if harness_in(text_of([source / path]), "cpp"))


def is_vendored(path: PurePath, submodules: Iterable[str]) -> bool:
    """`path` is within the source."""
    return any(map(_VENDORED.fullmatch, path.parts)) or any(map(path.is_relative_to, submodules))
