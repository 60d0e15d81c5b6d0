"""Power cuts and the device, as parts of the JSON documents."""

from ctbench.analysis.budget import cuts, device_check, device_needs, growth_check, updates
from ctbench.analysis.budget.device import WEAR, DeviceSpec
from ctbench.analysis.model.evidence import Evidence
from ctbench.analysis.ranking.choice import Choice
from ctbench.formats.cuts import NEEDING_A_VISIT, OUTCOMES
from ctbench.hostutil.text import clauses
from ctbench.output.tables import device_table


def of_cuts(evidence: Evidence) -> dict[str, object] | None:
    engines = {}
    for engine, own in cuts.counts_by_engine(evidence).items():
        percent, (low, high) = own.percent(*NEEDING_A_VISIT)
        engines[engine] = {
            "n": len(own.judged),
            **{str(outcome): own.count(outcome) for outcome in OUTCOMES},
            "needing_a_visit": own.count(*NEEDING_A_VISIT),
            "percent": percent,
            "percent_low": low,
            "percent_high": high,
        }
    return {"engines": engines, "not_modelled": cuts.NOT_MODELLED} if engines else None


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
