"""ANNz's own files and commands."""
