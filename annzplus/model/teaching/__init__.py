"""Galaxy templates as a teacher of the networks. docs/methods/templates.md has the method."""
