"""The metrics of a window in which the whole system is watched. Several suites have one."""

from collections.abc import Mapping

from ctbench.formats.measuring.metrics import MEMORY, STORAGE, Measure, MetricSpec, words
from ctbench.formats.results import OWNERS

# The least before a window. The kernel frees a stopped container some seconds after its end, and
# ext4 commits its journal every five.
SETTLE_SECONDS = 6
_LONGEST_REST_SECONDS = 120

_LOAD = Measure("%", "cpu", "lower")
_WRITES = Measure("KiB", "writes", "lower")
ENERGY_EACH = Measure("mJ", "power", "lower")

# A meter's log gives these to every suite that records its window.
POWER = MetricSpec("{phase}.power", Measure("W", "power", "lower"), "power")
ENERGY = MetricSpec("{phase}.energy", Measure("J", "power", "lower"), "energy")

CPU = MetricSpec("{phase}.cpu", _LOAD, "CPU load")
CPU_APART = MetricSpec("{phase}.cpu_apart", _LOAD, "CPU load of the agent and peers")
USED = MetricSpec("{phase}.memory_used", MEMORY, "memory, by the study's formula")
WITH_CODE = MetricSpec("{phase}.memory_with_code", MEMORY, "memory, with programs' code")
CORRECTED = MetricSpec("{phase}.memory_corrected", MEMORY, "memory", seconded_by=WITH_CODE.name)
OWNED = MetricSpec("{phase}.memory.{owner}", MEMORY, "memory: {owner}", {"owner": words(*OWNERS)})
WRITTEN = MetricSpec("{phase}.flash_written", _WRITES, "flash writes")
DAILY = MetricSpec("{phase}.flash_per_day", _WRITES._replace(unit="MiB/day"), "flash writes a day")
# The slope of a rise that lasts through the window; zero where there is none.
MEMORY_RISE = MetricSpec(
    "{phase}.memory_rise", MEMORY._replace(unit="MiB/day"), "rise in memory", percent=10, least=1
)
STORAGE_RISE = MetricSpec(
    "{phase}.storage_rise", STORAGE._replace(unit="MiB/day"), "rise in storage", percent=10, least=1
)
RISES = (MEMORY_RISE, STORAGE_RISE)
EVERY = (CPU, CPU_APART, USED, CORRECTED, WITH_CODE, OWNED, WRITTEN, DAILY, *RISES, POWER, ENERGY)

# Around the window, where an application runs in it.
START_WRITTEN = MetricSpec("{phase}.start_written", _WRITES, "flash writes to start", percent=10)
STOP_WRITTEN = MetricSpec("{phase}.stop_written", _WRITES, "flash writes to stop", percent=10)
CPU_FIXED = MetricSpec("{phase}.cpu_fixed", _LOAD, "CPU load with the work paused")
WITH_APPLICATION = (*EVERY, START_WRITTEN, STOP_WRITTEN, CPU_FIXED)


def rest_seconds(window_seconds: int) -> int:
    """The length of the window with the work paused, which each boot has once."""
    return min(window_seconds, _LONGEST_REST_SECONDS)


def seconds_under_load(window_seconds: int, iterations: int) -> float:
    """For one iteration, with its share of the window at rest."""
    return SETTLE_SECONDS + window_seconds + rest_seconds(window_seconds) / iterations


def metrics_of(
    phase: str, lead: str, deciding: Mapping[str, int] = {}, every: tuple[MetricSpec, ...] = EVERY
) -> tuple[MetricSpec, ...]:
    """`lead` opens each title; `deciding` has the places of those that decide, by their names."""

    def own(one: MetricSpec) -> MetricSpec:
        title = f"{lead} {one.title}".strip()
        place = deciding.get(one.name, 0)
        return one.at(phase=phase)._replace(title=title[0].upper() + title[1:], decides=place)

    return tuple(map(own, every))
