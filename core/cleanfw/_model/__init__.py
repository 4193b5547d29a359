"""Vocabulary, facts, findings and the merge. Nothing here does I/O."""
