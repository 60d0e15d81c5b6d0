"""Samples the whole system for some seconds, and for longer while the two halves disagree."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from ctbench.agent.bench import Bench
from ctbench.agent.instruments import cpu_time
from ctbench.agent.instruments.cpu_time import Spent
from ctbench.agent.instruments.flash import UsedFlash
from ctbench.agent.instruments.power_sensor import Sensor
from ctbench.agent.windows import steadiness
from ctbench.agent.windows.sampler import SystemSample
from ctbench.agent.windows.steadiness import Half
from ctbench.formats import settings
from ctbench.formats.results import Kind

WorkCounter = Callable[[], dict[str, int]]
Columns = dict[str, list[float | None]]

FLASH_USED = "flash_used_mib"

_GOLDEN_RATIO = 0.618034  # Its multiples spread most evenly between 0 and 1.
_MOST_TIMES_AS_LONG = 4
LONGEST_EXTENDED_SECONDS = 480
# A Go daemon at rest collects its garbage this often. Above this load that is too little to see.
_RARE_WORK_SECONDS, _HIGH_LOAD_PERCENT = 120, 10


class Totals(NamedTuple):
    """The counters at one end of a span."""

    spent: Spent
    work: dict[str, int]


class Span(NamedTuple):
    opening: Totals
    closing: Totals
    samples: list[SystemSample]  # One to start from, and one a second.
    gauges: Columns
    throttled: set[str]

    @property
    def spent(self) -> Spent:
        return self.closing.spent.since(self.opening.spent)

    @property
    def work(self) -> dict[str, int]:
        return {name: done - self.opening.work[name] for name, done in self.closing.work.items()}

    def followed_by(self, later: "Span") -> "Span":
        gauges = {name: [*own, *later.gauges.get(name, ())] for name, own in self.gauges.items()}
        samples = self.samples + later.samples[1:]
        return Span(self.opening, later.closing, samples, gauges, self.throttled | later.throttled)


def watch(
    bench: Bench, seconds: int, count_work: WorkCounter = dict, during: Callable[[], object] = dict
) -> Span:
    """`during` is done first, and its CPU time is in the span."""
    work = count_work()
    opening = Totals(cpu_time.read(bench.sampler.cores), work)
    during()
    return _from(opening, bench, seconds, count_work)


def watch_until_steady(
    bench: Bench, seconds: int, count_work: WorkCounter = dict, check_interval_s: float = 0
) -> tuple[Span, dict[Kind, str]]:
    """The span, and why it cannot give the figures of some kinds.

    It grows and drops nothing, since to choose quiet seconds would make periodic work look free.
    """
    if seconds < 2:
        return watch(bench, seconds, count_work), {}
    first = watch(bench, seconds // 2, count_work)
    # Energy is given for the whole window, so its length must be the same under every engine.
    may_extend = not (bench.sensor or bench.plan[settings.MARKERS])
    if may_extend and _misses_rare_work(bench, first, seconds):
        more = _RARE_WORK_SECONDS // 2 - seconds // 2
        first = first.followed_by(_from(first.closing, bench, more, count_work))
        seconds = _RARE_WORK_SECONDS
    second = _from(first.closing, bench, seconds - seconds // 2, count_work)
    longest = min(_MOST_TIMES_AS_LONG * seconds, LONGEST_EXTENDED_SECONDS) if may_extend else 0
    while 2 * seconds <= longest and not _are_alike(bench, first, second, check_interval_s):
        first = first.followed_by(second)
        second = _from(first.closing, bench, seconds, count_work)
        seconds *= 2

    early, late = _half(bench, first), _half(bench, second)
    unsteady: dict[Kind, str] = {}
    if not steadiness.memory_agrees(early, late):
        unsteady["memory"] = steadiness.reason("memory", early.memory_mib, late.memory_mib, seconds)
    is_judged = bench.cpu in steadiness.CPU_AIM
    if is_judged and not steadiness.cpu_agrees(early, late, steadiness.CPU_LIMIT, check_interval_s):
        loads = early.cpu_percent, late.cpu_percent
        unsteady["cpu"] = steadiness.reason("CPU load", *loads, seconds)
    return first.followed_by(second), unsteady


def sample(
    bench: Bench, seconds: int, flash: UsedFlash | None = None
) -> tuple[list[SystemSample], Columns, set[str]]:
    """One sample to start from and one a second; the board's gauges; the causes of throttling."""
    board = bench.board
    gauges: dict[str, Callable[[], float | None]] = {"celsius": board.celsius, "mhz": board.mhz}
    if flash:
        gauges[FLASH_USED] = flash.mib
    if bench.sensor:
        gauges["watts"] = partial(_watts, bench.sensor)
    columns: Columns = {name: [] for name, read in gauges.items() if read() is not None}
    throttled = board.throttling()
    samples = [bench.sampler.read()]
    for due in moments(seconds):
        time.sleep(max(0.01, samples[0].time_s + due - time.monotonic()))
        samples.append(bench.sampler.read())
        for name, column in columns.items():
            column.append(gauges[name]())
        throttled |= board.throttling()
    return samples, columns, throttled


def moments(seconds: int) -> Iterator[float]:
    """About a second apart, and the last at the end.

    Even steps would always meet, or always miss, a health check that runs every few seconds.
    """
    for second in range(1, seconds + 1):
        yield second + (second * _GOLDEN_RATIO % 1 - 0.5 if second < seconds else 0)


def _from(opening: Totals, bench: Bench, seconds: int, count_work: WorkCounter) -> Span:
    sampled = sample(bench, seconds, UsedFlash(bench.engine))
    return Span(opening, Totals(cpu_time.read(bench.sampler.cores), count_work()), *sampled)


def _misses_rare_work(bench: Bench, first: Span, seconds: int) -> bool:
    """On a counted clock quiet seconds cost little. Elsewhere they are spent only where a daemon's
    rare work would show, which is in the cost of each unit of work.
    """
    shows = bench.cpu != "emulated" and bool(bench.engine.units and first.work)
    is_short = (bench.cpu == "counted" or shows) and seconds < _RARE_WORK_SECONDS
    return is_short and _half(bench, first).cpu_percent < _HIGH_LOAD_PERCENT


def _are_alike(bench: Bench, first: Span, second: Span, check_interval_s: float) -> bool:
    early, late = _half(bench, first), _half(bench, second)
    aim = steadiness.CPU_AIM.get(bench.cpu)
    if aim and not steadiness.cpu_agrees(early, late, aim, check_interval_s):
        return False
    return steadiness.memory_agrees(early, late)


def _half(bench: Bench, span: Span) -> Half:
    spent, samples = span.spent, span.samples[1:]
    return Half(
        spent.seconds,
        100 * spent.measured_s / spent.seconds / bench.sampler.cores,
        sum(one.corrected_kib for one in samples) / len(samples) / 1024,
        sum(span.work.values()) / spent.seconds,
    )


def _watts(sensor: Sensor) -> float | None:
    try:
        return sensor.watts()
    except OSError:
        return None
