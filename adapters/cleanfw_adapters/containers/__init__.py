"""Container engines. Their items have no files of their own, and the engine removes each by its id."""
