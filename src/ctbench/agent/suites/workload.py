"""The study's three workloads, as an application that is built in."""

import time

from ctbench.agent import scenario
from ctbench.agent.bench import Bench
from ctbench.agent.suites.application import under_load
from ctbench.formats.results import Reading
from ctbench.formats.suites import workload as own


def measure(bench: Bench) -> Reading:
    if bench.engine.has_own_kernel:
        return {"values": own.MESSAGES.lacking(scenario.NO_VM)}
    with scenario.running(bench) as running:
        time.sleep(bench.plan[own.WARMUP_SECONDS])
        each = (own.MESSAGES, own.CPU_EACH, own.ENERGY_EACH)
        return under_load(bench, running, "workload", bench.plan[own.SECONDS], *each)
