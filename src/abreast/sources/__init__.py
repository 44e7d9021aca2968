"""From a repository and two revisions to files on disk."""
