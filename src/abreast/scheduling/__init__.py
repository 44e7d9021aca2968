"""Packs results into jobs, and sees those through Slurm."""
