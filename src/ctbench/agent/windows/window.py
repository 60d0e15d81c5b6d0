"""Watches the whole system for some seconds, and turns what it saw into a phase's metrics."""

from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

from ctbench.agent.bench import Bench
from ctbench.agent.instruments import processes
from ctbench.agent.instruments.flash import SteadyWrites
from ctbench.agent.windows import spans
from ctbench.agent.windows.sampler import Sample
from ctbench.agent.windows.spans import Span, WorkCounter
from ctbench.formats.measuring import phases
from ctbench.formats.measuring.metrics import MetricSpec, Values, missing
from ctbench.formats.results import Kind, Reading, Value


class Window(NamedTuple):
    reading: Reading
    seconds: float
    busy_seconds: float
    work: dict[str, int]
    unsteady: Mapping[Kind, str] = {}  # Why it cannot give the figures of these kinds.


def observe(
    bench: Bench,
    phase: str,
    seconds: int,
    programs: Collection[str] | None = (),
    count_work: WorkCounter = dict,
    during: Callable[[], object] = dict,
) -> Window:
    """For just so long. `during` is done first, and its CPU time and its writes are counted."""
    writes = SteadyWrites(bench.engine)
    span = spans.watch(bench, seconds, count_work, during)
    writes.lap()
    return _window(bench, phase, span, programs, writes)


def observe_steady(
    bench: Bench,
    phase: str,
    seconds: int,
    programs: Collection[str] | None = (),
    count_work: WorkCounter = dict,
    pause_s: float = 0,
    check_interval_s: float = 0,
) -> Window:
    """For a system that has settled. The window is extended while its halves disagree.

    `pause_s` is the longest that the application is known to rest, and `check_interval_s` the
    longest between two of its health checks.
    """
    writes = SteadyWrites(bench.engine)
    span, unsteady = spans.watch_until_steady(bench, seconds, count_work, check_interval_s)
    writes.lap()
    seen = _window(bench, phase, span, programs, writes, max(pause_s, check_interval_s))
    # For the planned length, so that a longer window does not read as more writes.
    planned_share = seconds / (len(span.samples) - 1)
    seen.reading["values"] |= writes.written(phases.WRITTEN.at(phase=phase), share=planned_share)
    seen.reading["values"] = withheld(seen.reading["values"], unsteady)
    return seen._replace(unsteady=unsteady)


def withheld(values: Values, unsteady: Mapping[Kind, str]) -> Values:
    """The same values, with those of the unsteady kinds missing."""
    kept = dict(values)
    for kind, reason in unsteady.items():
        for name, one in values.items():
            if one["kind"] == kind and "value" in one:
                kept[name] = missing(reason, one["unit"], kind, one["better"])
    return kept


def _window(
    bench: Bench,
    phase: str,
    span: Span,
    programs: Collection[str] | None,
    writes: SteadyWrites,
    period: float = 0,
) -> Window:
    kib_by_owner, raw = processes.memory_by_owner(bench.engine, programs)
    cores, spent, samples, gauges = bench.sampler.cores, span.spent, span.samples, span.gauges
    first, last = samples[0], samples[-1]
    elapsed, busy, apart = spent.seconds, spent.measured_s, spent.apart_s
    capacity = elapsed * cores
    mapped = _mean(one.mapped_kib for one in samples[1:])
    used = _mean(one.used_kib for one in samples[1:])
    percpu_free = _mean(one.percpu_free_kib for one in samples[1:])

    def named(metric: MetricSpec, **fields: str) -> MetricSpec:
        return metric.at(phase=phase, **fields)

    values = named(phases.CPU).of(100 * busy / capacity)
    values |= named(phases.CPU_APART).of(100 * apart / capacity)
    values |= named(phases.USED).of(used / 1024)
    values |= named(phases.CORRECTED).of((used - percpu_free) / 1024)
    values |= named(phases.WITH_CODE).of((used - percpu_free + mapped) / 1024)
    for owner, kib in kib_by_owner.items():
        values |= named(phases.OWNED, owner=owner).of(kib / 1024)
    values |= writes.written(named(phases.WRITTEN))
    values |= writes.per_day(named(phases.DAILY), elapsed, period)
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
    return Window(reading, elapsed, busy, span.work)


def energy_each(energy: Value, units: int) -> Value:
    each = phases.ENERGY_EACH.of(1000 * energy["value"] / units)
    each["resolution"] = 1000 * energy["resolution"] / units
    return each


def _series(samples: list[Sample], cores: int) -> dict[str, list[float | None]]:
    def busy_percent(before: Sample, after: Sample) -> float:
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
