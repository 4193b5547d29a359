"""The package that the example builds."""
