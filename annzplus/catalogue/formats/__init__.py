"""One module per kind of file. Each has `open_table(path, options)`, which gives a `Stored`."""
