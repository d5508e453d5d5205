"""The published recipes, `annz` and `annz+`."""
