"""A kit for testing adapters: a throwaway home, a clock that never sleeps, and the conformance checks."""

from cleanfw.testing._checks import Check, assert_conforms, check_adapter
from cleanfw.testing._home import FakeClock, Home

__all__ = ["Check", "FakeClock", "Home", "assert_conforms", "check_adapter"]
