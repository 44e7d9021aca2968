"""Abreast answers "did this change make it slower?"."""

import gc
from pathlib import Path

__version__ = "0.5.0"

BUNDLE = Path(__file__).parent / "bundle"
"""The workflow and its profiles, wherever Abreast is installed."""
SNAKEFILE = str((BUNDLE / "Snakefile").resolve())


def collect_seldom() -> None:
    """Modules and rows stay, and looking them over for garbage takes a third longer."""
    gc.set_threshold(200_000)
