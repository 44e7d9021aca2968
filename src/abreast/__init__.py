"""Abreast answers "did this change make it slower?"."""

__version__ = "0.4.0"
