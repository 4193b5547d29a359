"""Plans, removal, the trash and history: the only code that deletes."""
