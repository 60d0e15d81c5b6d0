"""Turns the histories of a soak into the metrics of one resource."""

from collections.abc import Mapping

from ctbench.agent.ageing.history import History
from ctbench.formats.measuring.metrics import MetricSpec, Values
from ctbench.formats.measuring.trend import GrowthFit
from ctbench.formats.suites.soak import FLASH, MEMORY_OWNERS, STORAGE_OWNERS, Resource

_UNCLEAR = "it still rose at the end, but not at a steady rate; make the soak longer"
_TOO_FEW = "it rose, but perhaps only at first; give the soak more of these events"
_NEGLIGIBLE_SHARE = 0.1  # An unclear rise below this share of the steady ones leaves their sum.


def of(
    resource: Resource,
    by_time: History,
    by_event: Mapping[str, History],
    caps: Mapping[str, float],
    checks_per_day: float,
) -> Values:
    """An owner in `caps` is a log that is rotated. It has no rate, however it rises."""
    timed = by_time.by_day(resource.name)
    daily = {owner: one for owner, one in timed.items() if owner not in caps}
    values: Values = {}
    for event, history in by_event.items():
        fitted = history.by_event(resource.name, timed)
        each = {owner: one for owner, one in fitted.items() if owner not in caps}
        if not fitted:  # A reboot leaves nothing in memory.
            continue
        values |= _total(resource.per_event.at(event=event), each, 2**20, _TOO_FEW)
        # The hours held some checks too, so the two are readings of one thing and are not added.
        for owner, one in each.items() if event == "health_check" else ():
            known = daily.get(owner, GrowthFit("level"))
            rate, error = checks_per_day * one.rate, checks_per_day * one.error
            # A rate that the hours would have shown, and did not, comes only of the haste.
            if one.shape == "steady" and known.shape != "steady" and rate < 2 * known.unseen:
                daily[owner] = GrowthFit("steady", rate, error, known.unseen)

    fixed = STORAGE_OWNERS if resource is FLASH else MEMORY_OWNERS
    for owner in dict.fromkeys((*fixed, *timed)):
        if owner in fixed or "." in owner:
            values |= _total(
                resource.owned_by(owner), {owner: daily.get(owner, GrowthFit("level"))}
            )
    low = sum(max(0, one.rate - one.error) for one in daily.values() if one.shape == "steady")
    values |= _total(resource.per_day, daily) | resource.low.of(low)
    values |= resource.high.of(sum(one.rate + one.error for one in daily.values()))
    values |= resource.unseen.of(max(one.unseen for one in daily.values()))
    return values | resource.bounded.of(_bounded(resource, by_time, daily, caps))


def _total(
    metric: MetricSpec, trends: Mapping[str, GrowthFit], scale: float = 1, doubt: str = _UNCLEAR
) -> Values:
    steady = sum(one.rate for one in trends.values() if one.shape == "steady")
    unclear = sum(one.rate for one in trends.values() if one.shape == "unclear")
    if unclear > _NEGLIGIBLE_SHARE * steady:
        return metric.lacking(doubt)
    return metric.of(scale * steady)


def _bounded(
    resource: Resource, history: History, daily: Mapping[str, GrowthFit], caps: Mapping[str, float]
) -> float:
    """What a short window lacks: each log up to its cap, and the most that the others added."""
    held = history.held[resource.name]
    logs = sum(max(cap, *held[owner]) - held[owner][0] for owner, cap in caps.items())
    level = [held[owner] for owner, one in daily.items() if owner in held and not one.rate]
    sums = [sum(sample) for sample in zip(*level, strict=True)] or [0]
    return logs + max(sums) - sums[0]
