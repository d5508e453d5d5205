"""The config: one typed model for validation, defaults, the schema and the reference."""
