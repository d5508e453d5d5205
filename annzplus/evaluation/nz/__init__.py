"""The redshift distributions of tomographic bins. docs/methods/nz.md describes the method."""
