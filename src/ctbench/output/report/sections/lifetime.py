"""What an engine costs over the years: updates, power cuts and flash wear."""

from ctbench.analysis.budget import cuts, updates
from ctbench.formats.cuts import OUTCOMES, Cut, is_harmful, when
from ctbench.formats.errors import shortened
from ctbench.hostutil.text import printable
from ctbench.output.report.blocks import Part, ReportInput, Section
from ctbench.output.tables import engine_tables, growth_table
from ctbench.output.tables.table import Cell, Table

_UPDATES = (
    "Each engine uses its own update method, with a server on the device whose cost is left out. "
    "Data is counted at that server. These are averages over the boots; intervals and verdicts are "
    "under Other metrics."
)
_WRITES = (
    "What Linux wrote to the partitions of the system and the store, before a card's own write "
    "amplification. The daily figure is scaled up from one window, so it misses rarer writes."
)
_GROWTH = (
    "What kept growing at a steady rate while the application stayed up, and whose it is. "
    "A cache or a rotated log that levels off is not counted here."
)


def update_costs(report: ReportInput) -> Section:
    evidence = report.findings.evidence
    each = [engine_tables.of_update(evidence, change) for change in updates.changes(evidence)]
    overview = engine_tables.of_update_data(evidence) if len(each) > 1 else []
    parts = [Part(table.title, tables=[table]) for table in (*overview, *each)]
    return Section("Updates", _UPDATES, parts)


def power_cuts(report: ReportInput) -> Section:
    """The counts are on the first screen. Here is each cut that did not end well by itself."""
    rows = [
        (engine, when(cut), _ending(cut), _detail(cut), cuts.store_words(cut))
        for engine, own in cuts.counts_by_engine(report.findings.evidence).items()
        for cut in own.judged
        if cut["outcome"] not in ("old", "new")
    ]
    header = ("Engine", "Cut", "Outcome", "What went wrong first", "What its files held")
    columns = len(header) if any(row[-1] for row in rows) else len(header) - 1
    table = Table(header[:columns], [row[:columns] for row in rows], style="matrix")
    return Section("Power cuts that did harm", "", [Part(tables=[table])] if rows else [])


def flash_writes(report: ReportInput) -> Section:
    each = engine_tables.of_writes(report.findings.evidence)
    parts = [Part(text=" ".join(table.notes), tables=[table]) for table in each]
    return Section("Flash writes", _WRITES, parts)


def growth(report: ReportInput) -> Section:
    each = growth_table.of_soak(report.findings.evidence)
    return Section("Growth", _GROWTH, [Part(tables=[table]) for table in each])


def _detail(cut: Cut) -> str:
    return shortened(printable(cut.get("detail", "")), 400)


def _ending(cut: Cut) -> Cell:
    return Cell(OUTCOMES[cut["outcome"]], "broken" if is_harmful(cut) else "")
