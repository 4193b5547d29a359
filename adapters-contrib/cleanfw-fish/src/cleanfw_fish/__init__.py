"""The `cleanfw fish` commands. Every module here is private; see the README for what is stable."""

__all__: list[str] = []
