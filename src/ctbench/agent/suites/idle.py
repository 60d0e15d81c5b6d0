"""The engine runs, and no container does."""

from ctbench.agent.bench import Bench
from ctbench.agent.windows import settling, window
from ctbench.formats.results import Reading
from ctbench.formats.suites.idle import SECONDS


def measure(bench: Bench) -> Reading:
    settling.renew_daemons(bench)
    settling.wait(bench)
    return window.observe(bench, "idle", bench.plan[SECONDS], steady=window.Pauses()).reading
