"""The system's package managers."""
