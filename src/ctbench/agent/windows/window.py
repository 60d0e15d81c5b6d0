"""Watches the whole system for some seconds, and turns what it saw into a phase's metrics."""

from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import pairwise, product
from typing import NamedTuple

from ctbench.agent.bench import Bench
from ctbench.agent.instruments import processes
from ctbench.agent.instruments.flash import SteadyWrites
from ctbench.agent.windows import rise, spans
from ctbench.agent.windows.sampler import SystemSample
from ctbench.agent.windows.spans import WorkCounter
from ctbench.formats.measuring import phases
from ctbench.formats.measuring.metrics import MetricSpec, missing
from ctbench.formats.results import Kind, Reading, Value


class Pauses(NamedTuple):
    """The longest that a system in a steady state is known to rest."""

    work_s: float = 0
    health_check_s: float = 0


class Window(NamedTuple):
    measured: Reading  # A suite may add values of its own to this.
    seconds: float
    busy_seconds: float
    work: dict[str, int]
    unsteady: Mapping[Kind, str]  # Why it cannot give the figures of these kinds.
    rises: Collection[str]  # The names of its slopes.

    @property
    def reading(self) -> Reading:
        """With the values of the unsteady kinds missing. A rise is then what matters most."""
        values = dict(self.measured["values"])
        for (kind, reason), (name, one) in product(self.unsteady.items(), values.items()):
            if one["kind"] == kind and "value" in one and name not in self.rises:
                values[name] = missing(reason, one["unit"], kind, one["better"])
        return {**self.measured, "values": values}


def observe(
    bench: Bench,
    phase: str,
    seconds: int,
    count_work: WorkCounter = dict,
    during: Callable[[], object] = dict,
    steady: Pauses | None = None,
) -> Window:
    """The window of a `steady` system is extended while its halves disagree.

    Any other lasts just so long, after `during`, whose CPU time and writes are counted.
    """
    writes = SteadyWrites(bench.engine)
    if steady:
        span, unsteady = spans.watch_until_steady(bench, seconds, count_work, steady.health_check_s)
    else:
        span, unsteady = spans.watch(bench, seconds, count_work, during), {}
    writes.lap()
    kib_by_owner, raw = processes.memory_by_owner(bench.engine, None)
    cores, spent, samples, gauges = bench.sampler.cores, span.spent, span.samples, span.gauges
    first, last = samples[0], samples[-1]
    elapsed, busy, apart = spent.seconds, spent.measured_s, spent.apart_s
    capacity = elapsed * cores
    mapped = _mean(one.mapped_kib for one in samples[1:])
    used = _mean(one.used_kib for one in samples[1:])
    percpu_free = _mean(one.percpu_free_kib for one in samples[1:])

    def named(metric: MetricSpec, **fields: str) -> MetricSpec:
        return metric.at(phase=phase, **fields)

    # The cores are read one after another, so a full load can sum to a little more than there is.
    values = named(phases.CPU).of(100 * min(1, busy / capacity))
    values |= named(phases.CPU_APART).of(100 * apart / capacity)
    values |= named(phases.USED).of(used / 1024)
    values |= named(phases.CORRECTED).of((used - percpu_free) / 1024)
    values |= named(phases.WITH_CODE).of((used - percpu_free + mapped) / 1024)
    for owner, kib in kib_by_owner.items():
        values |= named(phases.OWNED, owner=owner).of(kib / 1024)
    # For the planned length, so that a longer window does not read as more writes.
    values |= writes.written(named(phases.WRITTEN), share=seconds / (len(samples) - 1))
    values |= writes.per_day(named(phases.DAILY), elapsed, max(steady or [0]))
    values |= (rises := rise.of(span, phase))
    readings = [one for one in gauges.get("watts", []) if one is not None]
    if bench.sensor and not readings:
        values |= named(phases.POWER).lacking("the sensor did not answer")
    elif bench.sensor:
        watts, step = _mean(readings), bench.sensor.resolution_w
        values |= named(phases.POWER).of(watts, step)
        values |= named(phases.ENERGY).of(watts * elapsed, step * elapsed)

    reading = Reading(
        values=values,
        window_s=[round(first.time_s, 3), round(last.time_s, 3)],
        series=_series(samples, cores) | gauges,
        raw=raw | {"cpu_step_s": spent.step_s},
    )
    if span.throttled:
        reading["throttled"] = sorted(span.throttled)
    return Window(reading, elapsed, busy, span.work, unsteady, rises)


def energy_each(energy: Value, units: int) -> Value:
    each = phases.ENERGY_EACH.of(1000 * energy["value"] / units)
    each["resolution"] = 1000 * energy["resolution"] / units
    return each


def _series(samples: list[SystemSample], cores: int) -> dict[str, list[float | None]]:
    def busy_percent(before: SystemSample, after: SystemSample) -> float:
        idle = (after.idle_s - before.idle_s) / (after.time_s - before.time_s) / cores
        return round(100 * min(1, max(0, 1 - idle)), 2)

    return {
        "time_s": [round(one.time_s, 3) for one in samples[1:]],
        "cpu_percent": [busy_percent(*pair) for pair in pairwise(samples)],
        "memory_used_mib": [round(one.used_kib / 1024, 2) for one in samples[1:]],
        "memory_corrected_mib": [round(one.corrected_kib / 1024, 2) for one in samples[1:]],
        "percpu_free_mib": [round(one.percpu_free_kib / 1024, 2) for one in samples[1:]],
    }


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return sum(listed) / len(listed)
