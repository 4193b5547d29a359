"""The output and caches of build systems, frameworks and checkers."""
