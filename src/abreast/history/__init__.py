"""Past runs and saved baselines: immutable files in a folder, and what they show together."""
