"""Doc hygiene for cleanfw.

Every module here is private. The commands and file formats in the README are the interface.
"""

RULEBOOK_NAME = ".cleanfw-docs.toml"
