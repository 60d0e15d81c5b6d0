"""The study's three workloads, as an application that is built in."""

import time
from functools import partial

from ctbench.agent.bench import Bench
from ctbench.agent.instruments import cgroups
from ctbench.agent.instruments.flash import Flash
from ctbench.agent.services import builtin_app
from ctbench.agent.suites.application import UnitMetrics, start_and_stop, under_load
from ctbench.agent.windows import settling
from ctbench.formats.results import Reading
from ctbench.formats.suites import workload


def measure(bench: Bench) -> Reading:
    if bench.engine.has_own_kernel:
        return {"values": workload.MESSAGES.lacking(builtin_app.NO_VM)}
    settling.renew_daemons(bench)
    flash = Flash(bench.engine)
    with builtin_app.running(bench, flash) as running:
        time.sleep(bench.plan[workload.WARMUP_SECONDS])
        metrics = UnitMetrics(
            workload.MESSAGES, workload.CPU_EACH, workload.CPU_EXTRA, workload.ENERGY_EACH
        )
        paused = partial(cgroups.suspended, running.containers.values())
        reading = under_load(
            bench, running, "workload", bench.plan[workload.SECONDS], metrics, paused
        )
    reading["values"] |= start_and_stop(flash, "workload")
    return reading
