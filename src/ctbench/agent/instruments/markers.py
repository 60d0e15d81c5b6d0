"""Plays a marker: loads all cores in its pattern."""

import itertools
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

from ctbench.formats.measuring.markers import duration, schedule
from ctbench.formats.results import MarkerRecord

# Waits to be continued, and ends by itself should the agent die.
_SPINNER = """
import os, signal
agent = os.getppid()
os.kill(os.getpid(), signal.SIGSTOP)
while os.getppid() == agent:
    sum(range(100_000))
"""


def play(seed: str, chip_seconds: float) -> MarkerRecord:
    """Load all cores in the seed's pattern; the record has the edges as they really happened."""
    plan = schedule(seed, chip_seconds)
    with ExitStack() as cleanup:
        spinners = [_start_spinner(core, cleanup) for core in os.sched_getaffinity(0)]
        start = time.monotonic()
        edges = []
        for moment, order in zip(plan, itertools.cycle((signal.SIGCONT, signal.SIGSTOP))):
            _sleep_until(start + moment)
            first = time.monotonic()
            for spinner in spinners:
                os.kill(spinner, order)
            edges.append(round((first + time.monotonic()) / 2, 4))
        _sleep_until(start + duration(chip_seconds))
        end = time.monotonic()
    return {
        "type": "marker",
        "seed": seed,
        "chip_s": chip_seconds,
        "cores": len(spinners),
        "window_s": [round(start, 4), round(end, 4)],
        "edges_s": edges,
    }


def _start_spinner(core: int, cleanup: ExitStack) -> int:
    # A stopped process in a group of its own is hung up by the kernel when its parent dies.
    spinner = subprocess.Popen([sys.executable, "-I", "-S", "-c", _SPINNER], process_group=0)
    cleanup.callback(spinner.wait)
    cleanup.callback(spinner.kill)
    _, status = os.waitpid(spinner.pid, os.WUNTRACED)
    if not os.WIFSTOPPED(status):
        raise ChildProcessError(f"the marker's load did not start with {sys.executable}")
    os.sched_setaffinity(spinner.pid, {core})
    return spinner.pid


def _sleep_until(moment: float) -> None:
    time.sleep(max(0.0, moment - time.monotonic()))
