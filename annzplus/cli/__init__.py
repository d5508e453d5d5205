"""The `annzplus` command."""
