"""Reading a project: its files, its Git state and history, and its Markdown."""
