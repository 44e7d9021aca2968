"""Lets ccache serve one checkout from another's objects, and never wrongly."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from abreast.builds.system import Context
from abreast.files import digest, write_text
from abreast.machines import hardware
from abreast.sources.git import Tree

PROGRAM = "ccache"
_SALT = "cache-salt"
_HEADER = re.compile(
    r".*\.(h|hh|hpp|hxx|h\+\+|cuh|inc|inl|ipp|tcc|tpp|def)|(.*/)?include/(.*/)?[^./]+"
)
_UNLISTED_INPUT = r'\.incbin|INCBIN|\.include +\\?"|CMAKE_.*-MMD'
_GNU = r"([\w.]+-)*(cc|c\+\+|gcc|g\+\+|gfortran|nvcc)(-[\d.]+)?"
_CLANG = r"clang(\+\+)?(-[\d.]+)?"


def variables(context: Context) -> dict[str, str]:
    root = context.folders.root
    return {
        "CCACHE_DIR": str(context.cache),
        "CCACHE_CONFIGPATH": os.devnull,
        "CCACHE_MAXSIZE": context.environment.get("CCACHE_MAXSIZE", "20G"),
        "CCACHE_BASEDIR": str(root),
        "CCACHE_NOHASHDIR": "1",
        # A checkout is new, but it does not change under the build.
        "CCACHE_SLOPPINESS": "include_file_mtime,include_file_ctime",
        "CCACHE_EXTRAFILES": str(root / _SALT),
    }


def prepare(context: Context, trees: Sequence[Tree], family: str, compilers: Iterable[str]) -> None:
    """Writes what ccache cannot see for itself into a file that it hashes with each compilation."""
    headers = {path: blob for tree in trees for path, blob in _headers(tree).items()}
    plain = _GNU if context.gpu_api else f"{_GNU}|{_CLANG}"
    is_plain = all(re.fullmatch(plain, Path(name).name) for name in compilers)
    # A compiler for HIP or SYCL lists only the host's includes, so there every header counts.
    lists_includes = is_plain and context.gpu_api in (None, "cuda")
    # Ccache checks the files that were included, not a new one that would now be found first.
    seen: object = list(headers) if lists_includes else headers
    if any(map(_has_unlisted_inputs, trees)):
        seen = [tree.tree for tree in trees]
    # The CPU is what -march=native means, and a new generation asks for new objects.
    salt = digest(family, seen, hardware.cpu_model(), context.folders.root.name)
    write_text(context.folders.root / _SALT, salt)


def _headers(tree: Tree) -> dict[str, str]:
    """Their blobs, by path."""
    entries = (
        entry.split("\t", 1)
        for entry in tree.git.run("ls-tree", "-r", "-z", tree.tree).split("\0")
        if entry
    )
    return {f"{tree.path}/{path}": blob for blob, path in entries if _HEADER.fullmatch(path)}


def _has_unlisted_inputs(tree: Tree) -> bool:
    return tree.git.ask("grep", "-IEq", "-e", _UNLISTED_INPUT, tree.tree) is not None
