"""Benchmarks from GitHub Actions, in three jobs: accept, measure and post."""
