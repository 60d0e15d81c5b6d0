"""What growth does to a limit on a device's RAM or flash, and how soon. See docs/guides/wear.md."""

import math
from dataclasses import replace

from ctbench.analysis.budget.device import RAM, DeviceSpec
from ctbench.analysis.budget.device_needs import Need
from ctbench.analysis.budget.growth_rates import Soaked
from ctbench.analysis.budget.outcome import TOO_CLOSE, Outcome
from ctbench.analysis.stats.statistics import Interval
from ctbench.hostutil import display, durations
from ctbench.hostutil.text import clauses


def applied(outcome: Outcome, device: DeviceSpec, need: Need) -> Outcome:
    """`outcome` is for the need of the first day."""
    if outcome.status == "broken":
        return outcome
    if need.soaked:
        return _with_soak(outcome, device, need, need.soaked)
    most = need.interval.high if need.terms else 0
    if need.rise and most + need.rise * device.growing_days(outcome.metric) > outcome.bound:
        # A window is too short to tell a leak from a cache, so it breaks no limit.
        reason = f"{rise_words(outcome.metric, need.rise)}; the soak suite tells whether that ends"
        return replace(outcome, status="missing", reason=reason, value=None, interval=None)
    return outcome


def rise_words(aspect: str, mib_a_day: float) -> str:
    what = "memory" if aspect == RAM else "the flash in use"
    return f"{what} rose all through the window, at {_daily(mib_a_day)}"


def days_left(need: Need, bound: float) -> float | None:
    """Until it is full, where something grows without end."""
    if not (need.soaked and need.soaked.rate) or need.value > bound:
        return None
    return (bound - need.value) / need.soaked.rate


def forecast(aspect: str, need: Need, bound: float) -> str:
    if not need.soaked or (days := days_left(need, bound)) is None:
        return ""
    end = "memory runs out" if aspect == RAM else "the flash is full"
    when = durations.lifetime(days, is_most=bool(need.lacks or need.soaked.doubt))
    first, *others = need.soaked.sources
    is_main = first.mib_a_day >= need.soaked.rate / 2
    share = ("mostly " if is_main else "most of all ") if others else ""
    cause = f"{share}from {first.what} ({_daily(first.mib_a_day)})"
    return f"{end} after {when}, {cause}; {_reach(need.soaked, days)}"


def _reach(soaked: Soaked, days: float) -> str:
    times = 24 * days / soaked.hours if soaked.hours else 0
    if times < 2:
        return f"the soak lasted {hours(soaked)}"
    return f"that is {float(f'{times:.2g}'):.0f} times as long as the soak of {hours(soaked)}"


def hours(soaked: Soaked) -> str:
    rounded = float(f"{soaked.hours:.2g}")
    return f"{rounded:g} {'hour' if rounded == 1 else 'hours'}"


def killed_services(soaked: Soaked) -> str:
    return clauses(
        *(
            f"{one.what} leaks {_daily(one.mib_a_day)}, and reaches its own memory limit after "
            + durations.lifetime(one.room_mib / one.mib_a_day)
            for one in soaked.limited
        )
    )


def _with_soak(outcome: Outcome, device: DeviceSpec, need: Need, soaked: Soaked) -> Outcome:
    aspect, bound = outcome.metric, outcome.bound
    days = device.growing_days(aspect)
    said = forecast(aspect, need, bound)
    outcome = replace(outcome, forecast=clauses(said, killed_services(soaked)))
    if soaked.rate and math.isinf(days):
        reason = "it grows without end, so give years in [device] to say how long it must last"
        return replace(outcome, status="missing", reason=reason, is_measurable=False)

    first = need.interval if need.terms else Interval(0, 0)
    # A first day's need that has no verdict is no evidence against the engine.
    least = 0 if outcome.no_verdict else max(0, first.low - need.surplus_mib)
    low, value, high = (
        now
        + (rate and rate * days)
        + sum(min(one.room_mib, one.mib_a_day * days) for one in soaked.limited)
        for now, rate in (
            (least, soaked.interval.low),
            (need.value, soaked.rate),
            (first.high, soaked.interval.high),
        )
    )
    if (soaked.rate or soaked.limited) and math.isfinite(high):
        outcome = replace(outcome, value=value, interval=Interval(low, high))
    if low > bound:
        said = clauses(outcome.forecast, soaked.sources[0].remedy if soaked.sources else "")
        return replace(outcome, status="broken", forecast=said, reason="", no_verdict=None)
    if outcome.status == "holds" and not soaked.is_whole:
        return replace(outcome, status="missing", reason=soaked.doubt)
    if outcome.status == "holds" and high > bound:
        return replace(outcome, status="inconclusive", reason=soaked.doubt or TOO_CLOSE)
    return outcome


def _daily(mib: float) -> str:
    return f"{display.number(mib)} MiB a day"
