"""Memory against idle containers, and how much memory the application can do without."""

from ctbench.analysis.notices import facts
from ctbench.formats.suites import footprint
from ctbench.formats.suites.headroom import ENDED_BY, NEEDED, TAKEN
from ctbench.hostutil.text import listed
from ctbench.output.report import overview
from ctbench.output.report.blocks import Part, ReportInput, Section
from ctbench.output.report.sections import counts
from ctbench.output.tables.table import Table

_FOOTPRINT = (footprint.FIXED, footprint.EACH, footprint.RECOVERY)


def idle_containers(report: ReportInput) -> Section:
    caption = "Memory against idle containers: the mean, and its range over the boots."
    charts = [
        chart
        for family in counts.families(report.findings, footprint.WITH_IDLE.name)
        for chart in counts.charts(report, family, caption, "idle containers")
    ]
    shown = report.findings.declared_as(*_FOOTPRINT)
    tables = [overview.means(report.findings, shown)] if shown else []
    parts = [Part(charts=charts, tables=tables)] if charts or tables else []
    return Section("Idle containers", "", parts)


def headroom(report: ReportInput) -> Section:
    findings = report.findings
    shown = findings.declared_as(TAKEN, NEEDED)
    if not shown:
        return Section("Headroom", "", [])
    table = overview.means(findings, shown)
    seen = facts.by_engine(findings.evidence.runs, "headroom")
    rows = [
        [*row, listed(seen.get(engine, {}).get(ENDED_BY, ()), 4)]
        for engine, row in zip(findings.engines, table.rows, strict=True)
    ]
    introduction = (
        "Headroom is the memory that could be taken from the whole system, step by step, while "
        "the application kept up. The rest is what a board needs."
    )
    table = Table([*table.header, "Ended by"], rows, table.figures)
    return Section("Headroom", introduction, [Part(tables=[table])])
