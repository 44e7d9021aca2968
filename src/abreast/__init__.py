"""Abreast answers "did this change make it slower?"."""

from pathlib import Path

__version__ = "0.5.0"

BUNDLE = Path(__file__).parent / "bundle"
"""The workflow and its profiles, wherever Abreast is installed."""
SNAKEFILE = str((BUNDLE / "Snakefile").resolve())
