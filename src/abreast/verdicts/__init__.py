"""From paired values to verdicts. Pure arithmetic: no files, clocks or processes."""
