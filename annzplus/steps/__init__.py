"""One short function per workflow rule: read, call the library, write."""
