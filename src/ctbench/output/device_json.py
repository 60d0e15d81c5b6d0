"""Power cuts, faults and the device, as parts of the JSON documents."""

from ctbench.analysis.budget import (
    cuts,
    device_check,
    device_needs,
    faults,
    growth_check,
    service_calls,
    updates,
)
from ctbench.analysis.budget.device import SERVICE_CALLS, WEAR, DeviceSpec
from ctbench.analysis.model.evidence import Evidence
from ctbench.analysis.ranking.choice import Choice
from ctbench.formats.cuts import NEEDING_A_VISIT, OUTCOMES, is_harmful
from ctbench.hostutil.text import clauses
from ctbench.output.tables import device_table


def of_cuts(evidence: Evidence) -> dict[str, object] | None:
    engines = {}
    for engine, own in cuts.counts_by_engine(evidence).items():
        engines[engine] = entry = _shares(own.sampled)
        if seconds := service_calls.harmful_seconds(own.judged):
            entry["harmful_seconds"] = seconds._asdict()
        for phase in ("boot", "running"):
            if made := own.of_phase(phase):
                entry[phase] = {"n": len(made), "harmful": sum(map(is_harmful, made))}
        if finding := cuts.store_finding(own.judged):
            entry["store"] = finding
    return {"engines": engines, "not_modelled": cuts.NOT_MODELLED} if engines else None


def _shares(own: cuts.CutCounts) -> dict[str, object]:
    percent, (low, high) = own.percent(*NEEDING_A_VISIT) if own.judged else (None, (None, None))
    return {
        "n": len(own.judged),
        **{str(outcome): own.count(outcome) for outcome in OUTCOMES},
        "needing_a_visit": own.count(*NEEDING_A_VISIT),
        "percent": percent,
        "percent_low": low,
        "percent_high": high,
    }


def of_faults(evidence: Evidence) -> dict[str, object] | None:
    """Each engine's, as its records have them."""
    every = {engine: faults.of_engine(evidence, engine) for engine in evidence.engines}
    return {engine: own for engine, own in every.items() if own} or None


def of_device(choice: Choice) -> dict[str, object] | None:
    if not (device := choice.device):
        return None
    statuses = {(outcome.engine, outcome.metric): outcome.status for outcome in choice.outcomes}
    each, engines = device_needs.of_engines(choice.findings, device, choice.outcomes), {}
    for engine, own in each.items():
        engines[engine] = entry = dict[str, object]()
        for aspect in device.aspects:
            status = {"status": statuses.get((engine, aspect))}
            entry[aspect.partition(".")[2]] = status | _figures(device, aspect, own.of(aspect))
        made = cuts.count_cuts(choice.findings.evidence, engine)
        made = made.of_method(own.method) if device.updates_per_month else made
        if calls := service_calls.estimate(made, device):
            status = {"status": statuses.get((engine, SERVICE_CALLS))}
            entry["service_calls"] = {**status, **calls._asdict()}
        if device.updates_per_month:
            entry["update"] = {"change": own.change, "by": updates.method_words(engine, own.method)}
    assumptions = device_table.assumptions(choice.findings.evidence, device, each)
    return {"engines": engines, "assumptions": assumptions}


def _figures(device: DeviceSpec, aspect: str, need: device_needs.Need) -> dict[str, object]:
    is_whole = not need.lacks
    life = {"years": device_check.years(device, need) if is_whole else None}
    known = device_check.in_words(device, aspect, need) if need.terms else ""
    return {
        "value": need.value if is_whole else None,
        "parts": {term.metric.name: term.value for term in need.terms},
        "unit": device_needs.UNITS[aspect],
        "words": clauses(known, need.lacks),
        **(life if aspect == WEAR else {}),
        **({"growth": growth} if (growth := _growth(device, aspect, need)) else {}),
    }


def _growth(device: DeviceSpec, aspect: str, need: device_needs.Need) -> dict[str, object]:
    """Empty where none was looked for."""
    if not (soaked := need.soaked):
        return {} if need.rise is None else {"by": "windows", "mib_per_day": need.rise}
    return {
        "by": "soak",
        "mib_per_day": None if soaked.doubt else soaked.rate,
        "low": soaked.interval.low,
        "high": soaked.interval.high if soaked.is_whole else None,
        "unseen": soaked.unseen,
        "hours": soaked.hours,
        "sources": {one.what: one.mib_a_day for one in (*soaked.sources, *soaked.limited)},
        "full_after_days": growth_check.days_left(need, device.bound(aspect) or 0),
    }
