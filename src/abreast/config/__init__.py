"""The whole config: its model, its loading, and the schema and reference made from it."""
