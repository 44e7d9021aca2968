"""Everything that knows Snakemake's internals."""
