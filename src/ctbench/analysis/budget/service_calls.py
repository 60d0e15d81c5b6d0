"""From power cuts to the seconds in which one does harm, and to service calls in a fleet."""

import math
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from ctbench.analysis.budget.cuts import CutCounts, other_method
from ctbench.analysis.budget.device import DeviceSpec
from ctbench.analysis.budget.outcome import TOO_CLOSE, Outcome
from ctbench.analysis.model.reasons import NoVerdict
from ctbench.analysis.stats import statistics
from ctbench.analysis.stats.statistics import Interval
from ctbench.formats import cut_timeline, cuts
from ctbench.formats.cuts import Cut
from ctbench.hostutil import units
from ctbench.hostutil.text import joined

DEVICES = 1000
# How much quicker or slower than an emulator a board's update is taken to be, at the most.
EMULATION_FACTOR = 10

_SECONDS_A_YEAR = units.DAYS_A_YEAR * 24 * 3600


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def times(self, factor: float) -> "Estimate":
        return Estimate(*(factor * one for one in self))

    def __str__(self) -> str:
        return "{} ({} to {})".format(*map(rounded, self))


def rounded(amount: float) -> str:
    """To two digits."""
    return f"{float(f'{amount:.2g}'):,.6f}".rstrip("0").rstrip(".")


def harmful_seconds(judged: list[Cut]) -> Estimate | None:
    """Of one update. An edge lies anywhere in its gap, and one stretch may have gone unseen."""
    if not (timed := cut_timeline.timed(judged)):
        return None
    gaps = cut_timeline.gaps(timed, fmean(cut["update_seconds"] for cut in timed))
    clear, edges, harmful = ([g.seconds for g in gaps if g.harmful_ends == n] for n in range(3))
    sure, doubtful = math.fsum(harmful), math.fsum(edges)
    return Estimate(sure + doubtful / 2, sure, sure + doubtful + max(clear, default=0))


def estimate(own: CutCounts, device: DeviceSpec) -> Estimate | None:
    """For 1,000 devices in a year, if the power fails at any moment alike.

    None if the device is updated, and no cut tells the harmful seconds of that.
    """
    seconds = harmful_seconds(own.judged) if device.updates_per_month else Estimate(0, 0, 0)
    if seconds is None or not own.judged or not device.power_cuts_per_year:
        return None
    updating = seconds.times(12 * device.updates_per_month / _SECONDS_A_YEAR)
    at_boot = own.of_phase("boot")
    start_seconds = max((cut.get("start_seconds", 0) for cut in at_boot), default=0)
    starts = device.starts_per_day * units.DAYS_A_YEAR
    starting = _share(at_boot).times(starts * start_seconds / _SECONDS_A_YEAR)
    doubt = EMULATION_FACTOR if own.is_emulated else 1
    timed = (Estimate(one.value, one.low / doubt, one.high * doubt) for one in (updating, starting))
    parts = (*timed, _share(own.of_phase("running")))
    share = Estimate(*(min(1, math.fsum(ends)) for ends in zip(*parts, strict=True)))
    return share.times(DEVICES * device.power_cuts_per_year)


def judged(outcome: Outcome, device: DeviceSpec, own: CutCounts) -> Outcome:
    outcome = replace(outcome, bound=device.service_calls or 0)
    alike = own.of_method(outcome.method)
    if device.updates_per_month and own.of_updates and not alike.of_updates:
        return replace(outcome, reason=other_method(outcome.engine, own, outcome.method))
    lacking = _lacking(alike, device)
    if not (calls := estimate(alike, device)):
        return replace(outcome, reason=lacking)
    words = f"about {rounded(calls.value)} service calls a year in {DEVICES:,} devices"
    outcome = replace(outcome, value=calls.value, interval=Interval(calls.low, calls.high))
    if calls.low > outcome.bound:
        return replace(outcome, status="broken", forecast=words)
    if lacking:  # A part of the sum can break a limit, but only the whole can hold it.
        return replace(outcome, reason=lacking)
    if calls.high <= outcome.bound:
        return replace(outcome, status="holds")
    unsure = replace(outcome, status="inconclusive")
    as_timed = estimate(replace(alike, is_emulated=False), device)
    if as_timed and not as_timed.low <= outcome.bound < as_timed.high:
        return replace(unsure, reason=NoVerdict.EMULATED.with_remedy, no_verdict=NoVerdict.EMULATED)
    return replace(unsure, reason=f"{TOO_CLOSE}; make more power cuts")


def _lacking(own: CutCounts, device: DeviceSpec) -> str:
    made = {
        cuts.COUNT: cut_timeline.timed(own.judged) or not device.updates_per_month,
        cuts.BOOT_COUNT: own.of_phase("boot"),
        cuts.RUNNING_COUNT: own.of_phase("running"),
    }
    keys = [count.key for count, some in made.items() if not some]
    return f"power cuts are lacking; measure with {joined(keys)}" if keys else ""


def _share(judged: list[Cut]) -> Estimate:
    """A phase in which no cut did harm is taken to be safe: no number of cuts could prove that."""
    if not (hits := sum(map(cuts.is_harmful, judged))):
        return Estimate(0, 0, 0)
    return Estimate(hits / len(judged), *statistics.share_interval(hits, len(judged)))
