"""The files under results/, a view of the store."""
