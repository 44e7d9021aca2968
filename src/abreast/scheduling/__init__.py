"""Where jobs run and what they ask for."""
