"""The user's own application, under its load."""

import time

from ctbench.agent import applications, window
from ctbench.agent.bench import Bench
from ctbench.formats import phases
from ctbench.formats.metrics import Quantity
from ctbench.formats.results import Reading
from ctbench.formats.suites import application as own

_NO_LOAD = "the plan names no load"


def measure(bench: Bench) -> Reading:
    with applications.running(bench) as running:
        each = (own.WORK, own.CPU_EACH, own.ENERGY_EACH)
        reading = under_load(bench, running, "application", bench.plan[own.SECONDS], *each)
    reading["raw"]["ready_s"] = running.ready_s
    reading["values"] |= own.READY.of(sum(running.ready_s.values()))
    return reading


def under_load(
    bench: Bench,
    running: applications.Running,
    phase: str,
    seconds: int,
    rate: Quantity,
    cpu_each: Quantity,
    energy_each: Quantity,
) -> Reading:
    """A window whose work is proved, with its cost for each unit of that work."""
    seen = window.observe(bench, phase, seconds, None, running.counters)
    work = {name: done - seen.work_before[name] for name, done in seen.work_after.items()}
    running.prove(work, time.monotonic() - (running.application.pause_s or seen.seconds / 2))

    reading, units = seen.reading, sum(work[name] for name in running.application.units)
    reading["raw"] |= {"messages": units, "work": work}
    reading["unmet"] = running.unmet
    values = reading["values"]
    if not units:
        values |= rate.lacking(_NO_LOAD) | cpu_each.lacking(_NO_LOAD)
        return reading
    values |= rate.of(units / seen.seconds) | cpu_each.of(1000 * seen.busy_seconds / units)
    if energy := values.get(phases.ENERGY.at(phase=phase).name):
        values[energy_each.name] = window.energy_each(energy, units)
    return reading
