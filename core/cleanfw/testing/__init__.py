"""A kit for testing adapters: a throwaway home, a clock that never sleeps, and verdict assertions."""

from cleanfw.testing._home import FakeClock, Home

__all__ = ["FakeClock", "Home"]
