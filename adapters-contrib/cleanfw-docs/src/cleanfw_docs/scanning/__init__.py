"""Objective signals about docs. Nothing here proposes or changes anything."""
