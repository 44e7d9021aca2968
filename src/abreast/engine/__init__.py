"""Runs a plan through Snakemake. Nothing else knows its internals."""
