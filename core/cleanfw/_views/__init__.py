"""Findings and runs as text, for the command line and the review screen alike."""
