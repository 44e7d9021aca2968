"""Each command's arguments and help. Imports wait until needed, so that --help is quick."""
