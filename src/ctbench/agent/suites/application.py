"""The user's own application, under its load."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import NamedTuple

from ctbench.agent.bench import Bench
from ctbench.agent.instruments import cgroups, processes
from ctbench.agent.instruments.flash import Flash, journal_place
from ctbench.agent.services import applications
from ctbench.agent.services.containers import Container
from ctbench.agent.windows import settling, spans, window
from ctbench.formats.apps.applications import COMPOSE, read_stack
from ctbench.formats.measuring import phases, wear
from ctbench.formats.measuring.metrics import MetricSpec, Values
from ctbench.formats.results import Kind, Reading
from ctbench.formats.suites import application

_NO_LOAD = "the plan names no load, so the application was measured at rest"
_NOT_APART = "none of its own processes is in the slice that the engine was given for it"
_NOT_PAUSED = "the work went on though it was paused"
_DRAIN_SECONDS = 3  # For the messages that were under way.


class UnitMetrics(NamedTuple):
    """A suite's metrics of its units of work."""

    rate: MetricSpec
    cpu_each: MetricSpec
    cpu_extra: MetricSpec
    energy_each: MetricSpec


_METRICS = UnitMetrics(
    application.WORK, application.CPU_EACH, application.CPU_EXTRA, application.ENERGY_EACH
)


def measure(bench: Bench) -> Reading:
    plan = bench.plan
    if reason := applications.refusal(bench):
        memory = phases.CORRECTED.at(phase="application")
        return {"values": memory.lacking(reason), "unmet": [f"nothing ran: {reason}"]}
    settling.renew_daemons(bench)
    flash, seconds = Flash(bench.engine), plan[application.SECONDS]
    with applications.running(bench, flash=flash) as running:
        paused = partial(_loads_ended, bench)
        reading = under_load(bench, running, "application", seconds, _METRICS, paused)
    reading["raw"]["ready_s"] = running.ready_s
    reading["values"] |= application.READY.of(running.all_ready_s)
    reading["values"] |= start_and_stop(flash, "application")
    origins = read_stack(plan).origins if plan[COMPOSE] else {}
    reading["facts"] |= {f"image of {name}": origin for name, origin in origins.items()}
    if not running.application.senders:
        reading["facts"][application.LOAD] = application.AT_REST
    return reading


def start_and_stop(flash: Flash, phase: str) -> Values:
    start, stop = (one.at(phase=phase) for one in (phases.START_WRITTEN, phases.STOP_WRITTEN))
    return flash.written(start, "start") | flash.written(stop, "stop")


def under_load(
    bench: Bench,
    running: applications.RunningApplication,
    phase: str,
    seconds: int,
    metrics: UnitMetrics,
    paused: Callable[[], AbstractContextManager[object]],
) -> Reading:
    """A window whose work is proved, with its cost for each unit of that work.

    The first of a boot is followed by one with the work `paused`, which gives the fixed cost.
    """
    apart = running.lasting if running.application.is_itemised else {}
    cpu_seconds: list[dict[str, float | None]] = []

    def count_work() -> dict[str, int]:
        cpu_seconds.append({name: cgroups.cpu_seconds(one) for name, one in apart.items()})
        return running.counters()

    healths = {name: container.service.health for name, container in running.lasting.items()}
    checked = {name: health.interval_s for name, health in healths.items() if health.command}
    pause_s, interval_s = running.application.pause_s, max(checked.values(), default=0)
    settling.wait(bench)
    pauses = window.Pauses(pause_s, interval_s)
    seen = window.observe(bench, phase, seconds, count_work, steady=pauses)
    reading, values = seen.measured, seen.measured["values"]
    capacity = seen.seconds * bench.sampler.cores
    for name, container in apart.items():
        values |= _of_service(container, cpu_seconds[0][name], cpu_seconds[-1][name], capacity)
    running.prove(seen.work, time.monotonic() - (pause_s or seen.seconds / 2))

    units = sum(seen.work[name] for name in running.application.units)
    reading["raw"] |= {"messages": units, "work": seen.work}
    reading["unmet"] = running.unmet
    checks = ", ".join(f"{name} every {pause:g} s" for name, pause in checked.items())
    reading["facts"] = {wear.JOURNAL: journal_place(), wear.HEALTH_CHECKS: checks or "none"}
    if units:
        values |= metrics.rate.of(units / seen.seconds)
        values |= metrics.cpu_each.of(1000 * seen.busy_seconds / units)
        if energy := values.get(phases.ENERGY.at(phase=phase).name):
            values[metrics.energy_each.name] = window.energy_each(energy, units)
    else:
        values |= metrics.rate.lacking(_NO_LOAD) | metrics.cpu_each.lacking(_NO_LOAD)
    if units and bench.iteration == 1 and bench.cpu != "emulated":
        with paused():
            time.sleep(_DRAIN_SECONDS)
            rest = spans.watch_until_steady(
                bench, phases.rest_seconds(seconds), running.counters, interval_s
            )
        values |= _fixed_and_extra(bench, phase, metrics.cpu_extra, seen, units, *rest)
    return seen.reading


def _fixed_and_extra(
    bench: Bench,
    phase: str,
    extra: MetricSpec,
    loaded: window.Window,
    units: int,
    rest: spans.Span,
    unsteady: Mapping[Kind, str],
) -> Values:
    """What is spent each second whatever the rate, and what each unit of work adds to that."""
    fixed = phases.CPU_FIXED.at(phase=phase)
    if reason := _NOT_PAUSED if any(rest.work.values()) else unsteady.get("cpu"):
        return fixed.lacking(reason) | extra.lacking(reason)
    busy_share = rest.spent.measured_s / rest.spent.seconds
    added_s = loaded.busy_seconds - busy_share * loaded.seconds
    return fixed.of(100 * busy_share / bench.sampler.cores) | extra.of(1000 * added_s / units)


@contextmanager
def _loads_ended(bench: Bench) -> Iterator[None]:
    bench.commands.stop_units(processes.PEERS_UNIT)
    yield


def _of_service(
    container: Container, before: float | None, after: float | None, capacity: float
) -> Values:
    memory = application.SERVICE_MEMORY.at(service=container.service.name)
    cpu = application.SERVICE_CPU.at(service=container.service.name)
    pids = cgroups.own_processes(container)
    if before is None or after is None or not pids:
        return memory.lacking(_NOT_APART) | cpu.lacking(_NOT_APART)
    return memory.of(processes.pss_kib(pids) / 1024) | cpu.of(100 * (after - before) / capacity)
