"""The full-screen review. It calls the library, and decides nothing that the library does not check."""
