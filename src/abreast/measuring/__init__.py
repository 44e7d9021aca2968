"""Interleaved launches of both sides, and the journal that keeps them."""
