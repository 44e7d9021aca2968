"""Looks at a project, and writes the files with which Abreast can compare it."""
