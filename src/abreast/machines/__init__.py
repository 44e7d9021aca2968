"""The host: its environment, hardware, tools and processes."""
