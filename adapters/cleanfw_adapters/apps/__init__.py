"""Browsers, editors, and the programs that development tools download."""
