"""Builds, made in place in the store."""
