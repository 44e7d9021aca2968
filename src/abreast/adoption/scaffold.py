"""Adds Abreast's files to a project, never in place of one that is there."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from abreast import BUNDLE
from abreast.errors import InputError

SNAKEFILE = Path("Snakefile")
_SNAKEFILES = (SNAKEFILE, Path("snakefile"), Path("workflow/Snakefile"), Path("workflow/snakefile"))
_PROFILE = Path("profiles/slurm")
_WORKFLOW = """# Did this change make it slower?  snakemake --cores all compare
import abreast


include: abreast.SNAKEFILE
"""


@dataclass
class Scaffold:
    on_own: Callable[[Path], object]
    """Told of each file that is Abreast's, also if an earlier run wrote it."""
    written: list[Path] = field(default_factory=list)
    kept: list[Path] = field(default_factory=list)

    def add(self, path: Path, text: str) -> None:
        def write() -> None:
            with path.open("x", encoding="utf-8") as file:
                file.write(text)

        self._make(path, write)

    def add_workflow(self) -> bool:
        """False where Snakemake would find a workflow of the project's own."""
        # A new Snakefile would hide one under workflow/.
        if found := next((path for path in _SNAKEFILES if os.path.lexists(path)), None):
            self.kept.append(found)
            if not (found.is_file() and b"abreast" in found.read_bytes()):
                return False
            self.on_own(found)
        else:
            self.add(SNAKEFILE, _WORKFLOW)
        profile = _PROFILE / "config.yaml"
        self.add(profile, (BUNDLE / profile).read_text(encoding="utf-8"))
        # Snakemake looks for a profile by its path, not under profiles/.
        link = Path(_PROFILE.name)
        self._make(link, lambda: link.symlink_to(_PROFILE))
        return True

    def _make(self, path: Path, make: Callable[[], object]) -> None:
        if os.path.lexists(path):
            self.kept.append(path)
            self.on_own(path)
            return
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            make()
        except (FileExistsError, NotADirectoryError) as error:
            raise InputError(
                f"Cannot write {path}: a file is in the way of the folder {error.filename}. "
                "Move it, or put the config elsewhere with --configfile."
            ) from None
        except OSError as error:
            raise InputError(
                f"Cannot write {path}: {error.strerror}. Run this where you can write."
            ) from None
        self.written.append(path)
        self.on_own(path)
