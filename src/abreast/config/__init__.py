"""The user's config: reading it as typed, checking it, and filling its placeholders."""
