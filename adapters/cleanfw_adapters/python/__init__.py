"""Python and conda: environments, bytecode and their managers' caches."""
