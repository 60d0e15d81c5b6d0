"""Tables with a row for each engine and no baseline to need: cuts, updates, wear and the device.

The terminal, Markdown and the report each lay a `Sheet` out in their own way.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctbench.analysis import cuts, daily, demands, facts, updates, wording
from ctbench.analysis.device import FLASH, RAM, TITLES, WEAR, Device
from ctbench.analysis.evidence import Evidence
from ctbench.analysis.findings import BASELINE_NAMES
from ctbench.analysis.no_verdict import is_emulated
from ctbench.analysis.outcome import Outcome
from ctbench.analysis.summary import summarise
from ctbench.analysis.text import listed, printable
from ctbench.formats import phases, wear
from ctbench.formats.cuts import NEEDING_A_VISIT, OUTCOMES
from ctbench.formats.suites import headroom, update

_CUT_COLUMNS = ("Old release", "New release", "Mended", "Wiped", "Damaged files")
_SIZE_WORDS = {"holds": "fits", "broken": "does not fit"}


class Entry(NamedTuple):
    text: str
    tone: str = ""  # An outcome's status.
    note: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.note})" if self.note else self.text


@dataclass(frozen=True)
class Sheet:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    figures: Sequence[int] = ()  # The columns that hold numbers.
    notes: Sequence[str] = ()
    alarms: Sequence[str] = ()  # These stand above the table.

    def as_lines(self) -> list[str]:
        """For what has no place for a second table."""
        rows = (zip(self.header[1:], row[1:], strict=True) for row in self.rows)
        cells = ("; ".join(f"{title}: {entry}" for title, entry in row) for row in rows)
        said = (
            f"{self.title}, {row[0]}. {own}." for row, own in zip(self.rows, cells, strict=True)
        )
        return [*self.alarms, *said, *self.notes]


def deciding(
    evidence: Evidence, device: Device | None = None, outcomes: Sequence[Outcome] = ()
) -> list[Sheet]:
    """Those that stand beside an answer."""
    return [*of_device(evidence, device, outcomes), *of_cuts(evidence)]


def of_cuts(evidence: Evidence) -> list[Sheet]:
    """Like the others here, one sheet or none."""
    rows, ways = [], {}
    for engine, own in _in_order(evidence, cuts.tallies(evidence)).items():
        counts = ((own.count(outcome), outcome in NEEDING_A_VISIT) for outcome in OUTCOMES)
        entries = (Entry(str(n), "broken" * bool(n and is_bad)) for n, is_bad in counts)
        share, (low, high) = own.percent(*NEEDING_A_VISIT)
        decimals = 0 if len(own.judged) < 100 else 1
        visits = f"{share:.{decimals}f} % ({low:.{decimals}f} to {high:.{decimals}f})"
        rows.append([Entry(engine), Entry(str(len(own.judged))), *entries, Entry(visits)])
        used = dict.fromkeys(printable(updates.means(engine, cut["means"])) for cut in own.judged)
        ways[engine] = " or ".join(used)
    header = ("Engine", "Cuts", *_CUT_COLUMNS, "Needs a visit (95 %)")
    notes = (
        "After a cut the old or the new release runs, or trying again mends it. A visit is "
        "needed when the store must be wiped, or when it runs with damaged files.",
        f"Updated by {_by_engines(ways)}.",
        cuts.NOT_MODELLED,
    )
    title = "Power cuts in and just after an update"
    return [Sheet(title, header, rows, range(1, 8), notes, cuts.damage(evidence))] if rows else []


def of_update_data(evidence: Evidence) -> list[Sheet]:
    changes = updates.changes(evidence)
    rows = [
        [Entry(engine), Entry(updates.means(engine, way))]
        + [_mean(evidence, engine, update.WIRE.at(change=c, means=way).name) for c in changes]
        for engine, way in _updaters(evidence, changes)
    ]
    header = ["Engine", "By", *(update.TITLES[change].capitalize() for change in changes)]
    title = "Data of an update (MiB)"
    return [Sheet(title, header, rows, range(2, len(header)))] if rows else []


def of_update(evidence: Evidence, change: str) -> Sheet:
    """Every figure of one change."""
    header, columns = ["Engine", "By"], []
    for figure in update.FIGURES:
        names = {way: figure.at(change=change, means=way).name for way in updates.WAYS}
        if known := [evidence.metrics[name] for name in names.values() if name in evidence.metrics]:
            title = figure.title.rpartition(": ")[2]
            header.append(f"{title[0].upper()}{title[1:]} ({known[0].unit})")
            columns.append(names)
    rows = [
        [Entry(engine), Entry(updates.means(engine, way))]
        + [_mean(evidence, engine, names[way]) for names in columns]
        for engine, way in _updaters(evidence, [change])
    ]
    return Sheet(update.TITLES[change].capitalize(), header, rows, range(2, len(header)))


def of_writes(evidence: Evidence) -> list[Sheet]:
    phase = demands.busy_phase(evidence)
    columns = {
        "Idle (MiB/day)": phases.DAILY.at(phase="idle").name,
        f"{phase.capitalize()} (MiB/day)": phases.DAILY.at(phase=phase).name,
        "A start (KiB)": phases.START_WRITTEN.at(phase=phase).name,
        "A stop (KiB)": phases.STOP_WRITTEN.at(phase=phase).name,
    }
    columns = {title: name for title, name in columns.items() if name in evidence.metrics}
    rows, notes = [], []
    for engine in _engines(evidence):
        intake = Entry(wording.number(demands.intake_mib(evidence, engine)))
        rows.append(
            [Entry(engine), *(_mean(evidence, engine, n) for n in columns.values()), intake]
        )
    for title, name in columns.items():
        sides = (summarise(engine, evidence.of(engine, name)) for engine in _engines(evidence))
        reasons = {
            side.engine: side.why_left_out.removeprefix("missing: ").removeprefix(daily.EARLIER)
            for side in sides
            if not side.n
        }
        notes += [f"{title.partition(' (')[0]}, {line}" for line in _grouped(reasons)]
    header = ["Engine", *columns, "Intake (MiB)"]
    notes += _conditions(evidence, phase)
    return [Sheet("Flash writes", header, rows, range(1, len(header)), notes)] if columns else []


def of_device(
    evidence: Evidence, device: Device | None, outcomes: Sequence[Outcome]
) -> list[Sheet]:
    if not device:
        return []
    shown = device.aspects
    judged = {(outcome.engine, outcome.metric): outcome for outcome in outcomes}
    rows = []
    reasons: dict[str, dict[str, str]] = {aspect: {} for aspect in shown}
    for engine in _engines(evidence):
        own, row = demands.Demands(evidence, device, engine), [Entry(engine)]
        for aspect in shown:
            demand = own.of(aspect)
            row.append(_of_demand(device, aspect, demand, judged.get((engine, aspect))))
            reasons[aspect][engine] = demand.lacks
        rows.append(row)
    lacks = [f"{TITLES[one]}, {line}" for one, own in reasons.items() for line in _grouped(own)]
    header = ["Engine", *(TITLES[aspect] for aspect in shown)]
    return [Sheet("On the device", header, rows, notes=[*lacks, *assumptions(evidence, device)])]


def assumptions(evidence: Evidence, device: Device) -> list[str]:
    each = {engine: demands.Demands(evidence, device, engine) for engine in _engines(evidence)}
    phase, lines = demands.busy_phase(evidence), []
    running = "the application" if phase == "application" else "the study's workloads"
    if device.ram:
        is_searched = demands.memory_metric(evidence) is headroom.NEEDED
        what = "what the search for headroom found" if is_searched else "memory with programs' code"
        lines.append(
            f"RAM: {device.ram}, for {what}. Firmware and the kernel's image are not in it."
        )
    if device.flash:
        peak = ", and one update at its peak" * bool(device.updates_per_month)
        lines.append(
            f"Flash: {device.flash}, for the system and the store{peak}. Your data, the boot "
            "partition and what updates leave behind are not in it."
        )
    if device.endurance:
        cycles = f"{device.endurance} cycles of {device.flash}, levelled over all of it"
        uncounted = dict.fromkeys(one for own in each.values() for one in own.of(WEAR).uncounted)
        lines.append(
            f"Wear: {f'{device.endurance} written' if device.endurance.unit else cycles}; write "
            f"amplification {device.write_amplification:g}; {running} all day, with "
            f"{device.starts_per_day:g} start{'s' * (device.starts_per_day != 1)} a day"
            + ("." if device.updates_per_month else " and no updates.")
            + f" Not measured, and left out: {'; '.join(uncounted)}." * bool(uncounted)
        )
        lines += _conditions(evidence, phase)
    if device.updates_per_month:
        change = demands.assumed_change(evidence, device)
        typical = "" if change == update.OWN_RELEASE else ", a typical change"
        ways = {engine: updates.means(engine, own.way) for engine, own in each.items()}
        lines.append(
            f"Updates: {device.updates_per_month:g} a month, each {update.TITLES[change]}{typical}"
            f", by {_by_engines(ways)}. Data is theirs alone, without TLS or retries."
        )
    return lines


def _of_demand(
    device: Device, aspect: str, demand: demands.Demand, outcome: Outcome | None
) -> Entry:
    status = outcome.status if outcome else ""
    is_beyond = bool(outcome and outcome.value is not None and outcome.value > outcome.bound)
    if not demand.terms or (demand.lacks and not is_beyond):
        return Entry("not known", status)
    words = demands.in_words(device, aspect, demand)
    if aspect in (RAM, FLASH) and status in _SIZE_WORDS:
        return Entry(f"{_SIZE_WORDS[status]}: {words}", status)
    if status == "broken":
        return Entry(words, status, "too soon" if aspect == WEAR else "over the allowance")
    doubts = {
        "emulated": any(is_emulated(term.metric, term.side) for term in demand.terms),
        "miscalibrated": any(term.side.doubt for term in demand.terms),
        "one boot": any(term.side.n < 2 and not term.metric.is_exact for term in demand.terms),
        "too close to tell": status == "inconclusive",
        "a boot failed": status == "failed",
        "boots are missing": status == "missing",
    }
    return Entry(words, status, next((doubt for doubt, applies in doubts.items() if applies), ""))


def _conditions(evidence: Evidence, phase: str) -> list[str]:
    seen = facts.by_suite(evidence.runs).get(phase, {})
    lines = [f"Health checks: {listed(own, 2)}." for own in [seen.get(wear.HEALTH_CHECKS)] if own]
    if wear.IN_RAM in seen.get(wear.JOURNAL, ()):
        lines.append("The journal was in RAM, so what an engine logs there wore nothing.")
    return [" ".join(lines)] if lines else []


def _mean(evidence: Evidence, engine: str, name: str) -> Entry:
    side, metric = summarise(engine, evidence.of(engine, name)), evidence.metrics.get(name)
    if not metric or not side.n:
        return Entry(wording.NOTHING, note="failed" * bool(side.left_out["failed"]))
    doubts = ("emulated" * is_emulated(metric, side), side.doubt.reason if side.doubt else "")
    note = ", ".join(filter(None, (*doubts, side.left_out_words)))
    return Entry(wording.number(side.mean), note=note)


def _updaters(evidence: Evidence, changes: list[str]) -> list[tuple[str, update.Way]]:
    return [
        (engine, way)
        for engine in _engines(evidence)
        for way in updates.WAYS
        if any(way in updates.ways(evidence, engine, change) for change in changes)
    ]


def _engines(evidence: Evidence) -> list[str]:
    return sorted(evidence.engines, key=lambda engine: engine.casefold() not in BASELINE_NAMES)


def _in_order(evidence: Evidence, tallies: dict[str, cuts.Tally]) -> dict[str, cuts.Tally]:
    return {engine: tallies[engine] for engine in _engines(evidence) if engine in tallies}


def _alike(said: dict[str, str]) -> Iterable[tuple[str, str]]:
    """Each text once, with the engines that have it."""
    for text in dict.fromkeys(filter(None, said.values())):
        yield text, listed((engine for engine, own in said.items() if own == text), 12)


def _by_engines(ways: dict[str, str]) -> str:
    return "; ".join(f"{means} ({engines})" for means, engines in _alike(ways))


def _grouped(reasons: dict[str, str]) -> list[str]:
    return [f"under {engines}: {why}." for why, engines in _alike(reasons)]
