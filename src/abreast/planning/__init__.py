"""Resolves a config once into a frozen plan, and decides what is left to do."""
