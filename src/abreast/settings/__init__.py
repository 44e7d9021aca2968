"""What a config is made of: YAML as typed, kinds of value, placeholders and platforms."""
