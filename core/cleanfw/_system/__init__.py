"""Thin wrappers over the operating system, shared by the layers above."""
