"""Build systems, one file each. Nothing else lists them."""
