"""The table of what each engine asks of the device, with every assumption under it."""

from collections.abc import Mapping, Sequence

from ctbench.analysis.budget import device_check, device_needs, growth_check, updates
from ctbench.analysis.budget.device import FLASH, RAM, TITLES, WEAR, DeviceSpec
from ctbench.analysis.budget.device_needs import EngineNeeds, Need
from ctbench.analysis.budget.outcome import Outcome
from ctbench.analysis.compare.findings import Findings
from ctbench.analysis.model import metrics
from ctbench.analysis.model.evidence import Evidence
from ctbench.formats.suites import update
from ctbench.hostutil import durations
from ctbench.hostutil.text import clauses, counted
from ctbench.output.tables import engine_tables, growth_table
from ctbench.output.tables.table import Cell, EngineTable

_SIZE_WORDS = {"holds": "fits", "broken": "does not fit"}
_STATUS_NOTES = {"inconclusive": "too close to tell", "failed": "failed", "missing": "incomplete"}


def of_device(findings: Findings, device: DeviceSpec, outcomes: Sequence[Outcome]) -> EngineTable:
    judged = {(outcome.engine, outcome.metric): outcome for outcome in outcomes}
    each, rows = device_needs.of_engines(findings, device, outcomes), []
    reasons: dict[str, dict[str, str]] = {aspect: {} for aspect in device.aspects}
    for engine in engine_tables.baseline_first(findings.evidence):
        row: list[str | Cell] = [engine]
        for aspect in device.aspects:
            need = each[engine].of(aspect)
            row.append(_entry(device, aspect, need, judged.get((engine, aspect))))
            reasons[aspect][engine] = clauses(need.lacks, need.surplus)
        rows.append(row)
    notes = [
        f"{TITLES[a]}, {line}" for a, own in reasons.items() for line in engine_tables.grouped(own)
    ]
    notes += assumptions(findings.evidence, device, each)
    header = ["Engine", *(TITLES[aspect] for aspect in device.aspects)]
    return EngineTable(header, rows, title="On the device", notes=notes)


def assumptions(
    evidence: Evidence, device: DeviceSpec, each: Mapping[str, EngineNeeds]
) -> list[str]:
    phase, lines = metrics.busy_phase(evidence), []
    running = "the application" if phase == "application" else "the study's workloads"
    peak = ", and an update at its peak" if device.updates_per_month else ""
    if device.ram:
        what = "memory with programs' code and files in RAM"
        if device_needs.is_ram_searched(evidence):
            what = "the memory that the headroom suite found to be needed"
        lines.append(
            f"RAM: {device.ram}, for {what}{peak}. ctbench's own memory is subtracted. "
            "Linux must see this much as MemTotal, after firmware and the kernel's image."
        )
    if device.flash:
        lines.append(
            f"Flash: {device.flash}, for the system and the images of {running}{peak}."
            f"{_old_releases(device)} {_own_data(each)} and the boot partition are not included."
        )
    lines += growth_table.assumptions(device, each)
    if device.endurance:
        cycles = f"{device.endurance} cycles of {device.flash}, levelled over all of it"
        starts = f"{device.starts_per_day:g} {'start' if device.starts_per_day == 1 else 'starts'}"
        lines.append(
            f"Wear: {f'{device.endurance} written' if device.endurance.unit else cycles}; write "
            f"amplification {device.write_amplification:g}; {running} all day, with {starts} a day"
            + ("." if device.updates_per_month else " and no updates.")
        )
        lines += engine_tables.conditions(evidence, phase)
    if device.updates_per_month:
        change = device_needs.assumed_change(evidence, device)
        typical = "" if change == update.OWN_RELEASE else ", a typical change"
        methods = {
            e: updates.method_words(e, each[e].method)
            for e in engine_tables.baseline_first(evidence)
        }
        lines.append(
            f"Updates: {device.updates_per_month:g} a month, each {update.TITLES[change]}{typical}"
            f", by {engine_tables.by_engines(methods)}. Only their data is counted, with "
            f"{100 * (device_needs.ON_A_LINK.likely - 1):.1f} % for a real link's headers, "
            "and without TLS or retries."
        )
    return lines


def _own_data(each: Mapping[str, EngineNeeds]) -> str:
    """A soak counts the data that the application adds."""
    is_soaked = any(needs.of(FLASH).soaked for needs in each.values())
    return "The data that you start with" if is_soaked else "Your data"


def _old_releases(device: DeviceSpec) -> str:
    if not device.updates_per_month or device.old_releases is None:
        return ""
    said = f" What an update leaves behind counts for {counted(device.old_releases, 'old release')}"
    if device.releases_kept is None:
        return f"{said}; if you remove them, give releases_kept."
    return f"{said}."


def _entry(device: DeviceSpec, aspect: str, need: Need, outcome: Outcome | None) -> Cell:
    status = outcome.status if outcome else ""
    if outcome and (days := growth_check.days_left(need, outcome.bound)) is not None:
        life = durations.lifetime(days, is_most=bool(need.lacks))
        return Cell(f"full after {life}", status, _STATUS_NOTES.get(status, ""))
    if not need.terms:
        return Cell("not known", status)
    words = device_check.in_words(device, aspect, need)
    if aspect in (RAM, FLASH) and status in _SIZE_WORDS:
        return Cell(f"{_SIZE_WORDS[status]}: {words}", status)
    if status == "broken":
        return Cell(words, status, "too soon" if aspect == WEAR else "over the allowance")
    why = outcome.no_verdict if outcome else need.why_no_verdict()
    return Cell(words, status, why or _STATUS_NOTES.get(status, ""))
