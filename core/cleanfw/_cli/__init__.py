"""The command line: a caller of the library, nothing more."""
