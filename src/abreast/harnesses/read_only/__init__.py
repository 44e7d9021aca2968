"""Formats that Abreast reads, of tools that it does not launch."""
