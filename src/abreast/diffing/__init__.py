"""Compares results that already exist."""
