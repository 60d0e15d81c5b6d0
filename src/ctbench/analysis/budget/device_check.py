"""Holds an engine's needs to the device of a budget, and puts them in words."""

from dataclasses import replace

from ctbench.analysis.budget import device_needs, growth_check, run_defects
from ctbench.analysis.budget.device import DATA, WEAR, DeviceSpec
from ctbench.analysis.budget.device_needs import Need
from ctbench.analysis.budget.outcome import Outcome, decided
from ctbench.analysis.model.evidence import Defect
from ctbench.hostutil import display, durations, units
from ctbench.hostutil.durations import MOST_YEARS
from ctbench.hostutil.text import clauses


def judged(outcome: Outcome, device: DeviceSpec, need: Need, own: list[Defect]) -> Outcome:
    """`outcome` names the aspect, and `own` are the engine's defects."""
    aspect = outcome.metric
    bound = device.bound(aspect, need.once_mib) or 0
    outcome = replace(outcome, bound=bound, unit=device_needs.UNITS[aspect], reason=need.lacks)
    if need.terms:
        outcome = _against_bound(outcome, need)
        if aspect == WEAR:
            outcome = replace(outcome, forecast=in_words(device, aspect, need))
    outcome = growth_check.applied(outcome, device, need)
    return run_defects.applied(outcome, [*need.defects, *own])


def _against_bound(outcome: Outcome, need: Need) -> Outcome:
    known = replace(outcome, value=need.value, interval=need.interval, reason="")
    why, main = need.why_no_verdict(outcome.bound), need.terms[0]
    result = decided(known, why, main.metric, [term.side for term in need.terms])
    # A part of the sum can break a limit, but only the whole can hold it.
    if need.lacks and need.value <= outcome.bound:
        return replace(result, status="missing", reason=need.lacks)
    if result.status == "broken" and need.interval.low - need.surplus_mib <= outcome.bound:
        return replace(result, status="missing", reason=need.surplus)
    return replace(result, reason=clauses(result.reason, need.lacks))


def years(device: DeviceSpec, need: Need) -> float | None:
    """Until the flash wears out."""
    if device.writable_mib is None or need.value <= 0:
        return None
    return max(0, device.writable_mib - need.once_mib) / need.value / units.DAYS_A_YEAR


def in_words(device: DeviceSpec, aspect: str, need: Need) -> str:
    """If a term is lacking, this is of the others."""
    if aspect == WEAR and (life := years(device, need)) is not None:
        return f"wears out in {_lifetime(life, is_whole=not need.lacks)}"
    bounds = {(True, False): "at least ", (False, True): "at most ", (True, True): "about "}
    bound = bounds.get((bool(need.lacks), bool(need.surplus)), "")
    each = {WEAR: " a day", DATA: " a month"}.get(aspect, "")
    return f"{bound}{display.number(need.value)} MiB{each}"


def _lifetime(life: float, is_whole: bool) -> str:
    words = durations.lifetime(life * units.DAYS_A_YEAR, is_most=not is_whole)
    return words if is_whole or life <= MOST_YEARS else f"{words} by the known writes alone"
