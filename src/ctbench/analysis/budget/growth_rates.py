"""How fast an engine's memory or flash fills: by the soak suite, or else by the windows."""

import math
import statistics
from dataclasses import dataclass, field
from typing import NamedTuple

from ctbench.analysis.budget.device import FLASH, RAM, DeviceSpec
from ctbench.analysis.model import catalogue, metrics
from ctbench.analysis.model.evidence import Evidence
from ctbench.analysis.stats.statistics import Interval
from ctbench.analysis.stats.summary import Summary, summary_of
from ctbench.formats.measuring import phases
from ctbench.formats.measuring.metrics import MetricSpec
from ctbench.formats.suites import soak
from ctbench.hostutil import units

RESOURCES = {RAM: soak.RAM, FLASH: soak.FLASH}

_RISES = {RAM: phases.MEMORY_RISE, FLASH: phases.STORAGE_RISE}
_REMEDIES = {
    "service": "mend the leak, or give the service a memory limit and a restart policy",
    "log": "rotate it, as with max-size among its logging options",
    "volumes": "have the service delete old data",
    "layer": "have the service delete old files",
    "tmpfs": "have old files deleted, or limit the size of the tmpfs",
    "health_check": "check less often, or try another version of the engine",
    "log_line": "log less, or rotate the logs",
    "restart": "restart less often, or try another version of the engine",
    "update": "update less often, or try another version of the engine",
    "reboot": "reboot less often, or try another version of the engine",
}
_USUAL_REMEDY = "try another version of the engine or the system"


class Source(NamedTuple):
    """One thing that grows."""

    what: str
    mib_a_day: float
    remedy: str = ""
    room_mib: float = math.inf  # Below a service's own limit, at which it is killed.


@dataclass
class Soaked:
    """In MiB a day. A service with a memory limit is in none of the sums, but in `limited`."""

    hours: float
    unseen: float
    interval: Interval
    sources: list[Source] = field(default_factory=list)  # The fastest first.
    limited: list[Source] = field(default_factory=list)
    doubt: str = ""  # Why the rate may be higher than the sources'.
    is_whole: bool = True  # Whether even the interval holds all that the budget asks for.

    @property
    def rate(self) -> float:
        return math.fsum(one.mib_a_day for one in self.sources)

    @property
    def total(self) -> float:
        return self.rate + math.fsum(one.mib_a_day for one in self.limited)


def window_rise(evidence: Evidence, engine: str, aspect: str) -> float | None:
    """In MiB a day, if at least half of a suite's windows had one. None if none was looked for."""
    rates = []
    for phase in ("idle", metrics.busy_phase(evidence)):
        name = _RISES[aspect].at(phase=phase).name
        if values := [one.value for one in evidence.of(engine, name) if one.value is not None]:
            rates.append(statistics.median(values) * _scale(evidence, name, "MiB/day"))
    return max(rates, default=None)


def soaked(evidence: Evidence, engine: str, aspect: str, device: DeviceSpec) -> Soaked | None:
    """None without a soak. The interval spans those of all boots."""
    resource = RESOURCES[aspect]

    def side(metric: MetricSpec) -> Summary:
        return summary_of(evidence, engine, metric.name)

    low, high = side(resource.low).lowest, side(resource.high).highest
    if low is None or high is None:
        return None
    found = Soaked(
        side(soak.LASTED).lowest or 0, side(resource.unseen).highest or 0, Interval(0, 0)
    )
    found.doubt = next(iter(side(resource.per_day).missing_because), "")
    for source in by_owner(evidence, engine, resource):
        if math.isfinite(source.room_mib):
            found.limited.append(source)
            low, high = low - source.mib_a_day, high - source.mib_a_day
        else:
            found.sources.append(source)
    if found.limited and not (found.sources or found.doubt):
        low = high = 0

    rebooted = side(resource.per_event.at(event="reboot"))
    start = "reboot" if rebooted.n or rebooted.missing_because else "restart"
    for event, (times, is_asked) in _events_a_day(device, aspect, start).items():
        each, noun = side(resource.per_event.at(event=event)), f"{soak.EVENTS[event]}s"
        if each.mean and times:
            found.sources.append(Source(noun, times * each.mean / 2**20, _REMEDIES[event]))
            low += times * (each.lowest or 0) / 2**20
            high += times * (each.highest or 0) / 2**20
        if times and (each.missing_because or (is_asked and not each.n)):
            why = next(iter(each.missing_because), f"the soak made no {noun}")
            found.doubt = f"it is not known what {noun} leave behind: {why}"
            found.is_whole = False
    found.sources.sort(key=lambda one: -one.mib_a_day)
    found.interval = Interval(max(0, min(low, found.rate)), max(high, found.rate))
    return found


def by_owner(evidence: Evidence, engine: str, resource: soak.Resource) -> list[Source]:
    """Those that grow with time."""
    found = []
    for name in evidence.metrics:
        entry = catalogue.entry(name)
        is_owned = entry and entry.declared in (resource.of_owner, resource.of_service)
        if entry and is_owned and (rate := summary_of(evidence, engine, name).mean):
            found.append(_source(evidence, engine, entry, rate))
    return sorted(found, key=lambda one: -one.mib_a_day)


def _source(
    evidence: Evidence, engine: str, entry: catalogue.CatalogueEntry, rate: float
) -> Source:
    service, place = entry.fields.get("service"), entry.fields.get("place")
    if not service:
        owner = entry.fields["owner"]
        words = entry.declared.words["owner"][owner]
        return Source(words, rate, _REMEDIES.get(owner, _USUAL_REMEDY))
    if place:
        return Source(f"the {soak.PLACES[place]} of {service}", rate, _REMEDIES[place])
    room = summary_of(evidence, engine, soak.ROOM.at(service=service).name).mean
    limit = math.inf if room is None else room
    return Source(f"the service {service}", rate, _REMEDIES["service"], limit)


def _events_a_day(device: DeviceSpec, aspect: str, start: str) -> dict[str, tuple[float, bool]]:
    """With whether the budget asks for a soak of them. `start` is the event that stands for one."""
    rates = {
        "restart": device.restarts_per_day,
        "log_line": device.log_lines_per_day,
        "update": device.updates_per_month / units.DAYS_A_MONTH,
        "reboot": 0.0,
    }
    asked = {event for event in ("restart", "log_line") if rates[event]}
    if aspect == FLASH:  # A reboot empties the memory.
        rates[start] += device.starts_per_day
    return {event: (times, event in asked) for event, times in rates.items()}


def _scale(evidence: Evidence, name: str, unit: str) -> float:
    return units.factor(evidence.metrics[name].unit, unit) or 1
