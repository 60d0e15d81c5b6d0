"""Tables with a row for each engine that need no baseline: updates and wear."""

from collections.abc import Iterable
from itertools import product

from ctbench.analysis.budget import device_needs, updates
from ctbench.analysis.model import metrics
from ctbench.analysis.model.evidence import Evidence
from ctbench.analysis.model.reasons import NoVerdict
from ctbench.analysis.notices import facts
from ctbench.analysis.stats.no_verdict import why_no_verdict
from ctbench.analysis.stats.summary import summary_of
from ctbench.formats.measuring import phases, wear
from ctbench.formats.measuring.metrics import MetricSpec
from ctbench.formats.suites import update
from ctbench.hostutil import display
from ctbench.hostutil.text import listed
from ctbench.output.tables.table import Cell, EngineTable, Row


def of_update_data(evidence: Evidence) -> list[EngineTable]:
    changes = updates.changes(evidence)
    columns = {update.TITLES[one].capitalize(): update.WIRE.at(change=one) for one in changes}
    table = _of_updates(evidence, "Data of an update (MiB)", changes, columns)
    return [table] if table.rows else []


def of_update(evidence: Evidence, change: str) -> EngineTable:
    """Every figure of one change."""
    columns = {}
    for figure in update.FIGURES:
        names = (figure.at(change=change, means=method).name for method in updates.METHODS)
        if known := [evidence.metrics[name] for name in names if name in evidence.metrics]:
            title = figure.title.rpartition(": ")[2]
            columns[f"{title[0].upper()}{title[1:]} ({known[0].unit})"] = figure.at(change=change)
    return _of_updates(evidence, update.TITLES[change].capitalize(), [change], columns)


def _of_updates(
    evidence: Evidence, title: str, changes: list[str], columns: dict[str, MetricSpec]
) -> EngineTable:
    """A row for each engine and each method by which it made one of these changes."""
    rows: list[Row] = []
    for engine, method in product(baseline_first(evidence), updates.METHODS):
        if any(method in updates.methods_used(evidence, engine, change) for change in changes):
            cells = (
                mean_cell(evidence, engine, one.at(means=method).name) for one in columns.values()
            )
            rows.append([engine, Cell(updates.method_words(engine, method)), *cells])
    header = ["Engine", "Update method", *columns]
    return EngineTable(header, rows, range(2, len(header)), title=title)


def of_writes(evidence: Evidence) -> list[EngineTable]:
    phase = metrics.busy_phase(evidence)
    columns = {
        "Idle (MiB/day)": phases.DAILY.at(phase="idle").name,
        f"{phase.capitalize()} (MiB/day)": phases.DAILY.at(phase=phase).name,
        "A start (KiB)": phases.START_WRITTEN.at(phase=phase).name,
        "A stop (KiB)": phases.STOP_WRITTEN.at(phase=phase).name,
    }
    columns = {title: name for title, name in columns.items() if name in evidence.metrics}
    rows: list[Row] = []
    notes = []
    for engine in baseline_first(evidence):
        intake = Cell(display.number(device_needs.intake_mib(evidence, engine)))
        rows.append([engine, *(mean_cell(evidence, engine, n) for n in columns.values()), intake])
    for title, name in columns.items():
        sides = (summary_of(evidence, engine, name) for engine in baseline_first(evidence))
        gaps = ((side.engine, side.first_left_out) for side in sides if not side.n)
        reasons = {engine: gap.note for engine, gap in gaps if gap}
        notes += [f"{title.partition(' (')[0]}, {line}" for line in grouped(reasons)]
    header = ["Engine", *columns, "Intake (MiB)"]
    notes += conditions(evidence, phase)
    table = EngineTable(header, rows, range(1, len(header)), title="Flash writes", notes=notes)
    return [table] if columns else []


def conditions(evidence: Evidence, phase: str) -> list[str]:
    seen = facts.by_suite(evidence.runs).get(phase, {})
    lines = [f"Health checks: {listed(own, 2)}." for own in [seen.get(wear.HEALTH_CHECKS)] if own]
    if wear.IN_RAM in seen.get(wear.JOURNAL, ()):
        lines.append("The journal was in RAM, so what an engine logs there caused no wear.")
    return [" ".join(lines)] if lines else []


def mean_cell(evidence: Evidence, engine: str, name: str) -> Cell:
    side, metric = summary_of(evidence, engine, name), evidence.metrics.get(name)
    if not metric or not side.n:
        return Cell(display.NOTHING, note="failed" if side.left_out["failed"] else "")
    why = why_no_verdict(metric, side)
    # These tables give plain means, for which one boot is enough.
    doubt = None if why is NoVerdict.ONE_BOOT else why
    note = ", ".join(filter(None, (doubt, side.left_out_words)))
    return Cell(display.number(side.mean), note=note)


def baseline_first(evidence: Evidence) -> list[str]:
    return sorted(evidence.engines, key=lambda engine: not evidence.is_baseline(engine))


def _alike(said: dict[str, str]) -> Iterable[tuple[str, str]]:
    """Each text once, with the engines that have it."""
    for text in dict.fromkeys(filter(None, said.values())):
        yield text, listed((engine for engine, own in said.items() if own == text), 12)


def by_engines(methods: dict[str, str]) -> str:
    return "; ".join(f"{means} ({engines})" for means, engines in _alike(methods))


def grouped(reasons: dict[str, str]) -> list[str]:
    return [f"under {engines}: {why}." for why, engines in _alike(reasons)]
