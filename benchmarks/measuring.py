"""Timing commands against each other, and watching their memory."""

import statistics
import subprocess
import time
from contextlib import suppress
from pathlib import Path

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "stdin": subprocess.DEVNULL}


def timed(commands, env, rounds, before=lambda name: None):
    """Each command's seconds in each round. They take turns, so that a slow moment hits all alike."""
    seconds = {name: [] for name in commands}
    for _ in range(rounds):
        for name, argv in commands.items():
            before(name)
            start = time.perf_counter()
            subprocess.run(argv, env=env, check=True, **QUIET)
            seconds[name].append(time.perf_counter() - start)
    return seconds


def ratio(seconds, name, baseline):
    """The median of the rounds' ratios."""
    return statistics.median(one / other for one, other in zip(seconds[name], seconds[baseline], strict=True))


def peak_memory(argv, env):
    """The most that a process and its workers held at once, in MB of proportional set size."""
    process, peak = subprocess.Popen(argv, env=env, **QUIET), 0
    while process.poll() is None:
        peak = max(peak, _pss(process.pid))
        time.sleep(0.01)
    return peak * 1024 / 1e6


def _pss(pid, generations=1):
    """A worker's own child is left out: until it has started its program, it reports the worker's memory."""
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("\nPss:")[1].split()[0])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split() if generations else []
        return own + sum(_pss(child, generations - 1) for child in children)
    return 0
