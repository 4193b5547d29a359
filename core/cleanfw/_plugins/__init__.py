"""Hook specifications, the adapter registry and the bounded Host."""
