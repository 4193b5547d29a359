"""Turning entries into file changes, writing them, and undoing them."""
