"""The engine runs, and no container does."""

import time

from ctbench.agent import window
from ctbench.agent.bench import Bench
from ctbench.formats.results import Reading
from ctbench.formats.suites import idle as own


def measure(bench: Bench) -> Reading:
    time.sleep(own.SETTLE_SECONDS)
    return window.observe(bench, "idle", bench.plan[own.SECONDS]).reading
