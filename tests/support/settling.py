"""File times move in ticks, so a write just after an install can have the install's time."""

import time


def settle(home):
    """Return once a new write would be later than everything written so far."""
    probe = home.path.with_name("tick")
    probe.touch()
    before = probe.stat().st_mtime_ns
    while probe.stat().st_mtime_ns == before:
        time.sleep(0.001)
        probe.touch()
