"""What each engine gave its container, beside what the engine costs."""

from ctbench.analysis.notices import facts
from ctbench.hostutil import display
from ctbench.hostutil.text import listed
from ctbench.output.report import overview
from ctbench.output.report.blocks import Part, ReportInput, Section
from ctbench.output.tables.table import Cell, Table

_MOST_COSTS = 2
_COLUMNS = 5  # Of words, that a printed page has room for.
_INTRODUCTION = (
    "This is what a probe inside a running container could see. It did not try to escape."
)


def matrix(report: ReportInput) -> Section:
    findings = report.findings
    seen = facts.by_engine(findings.evidence.runs, facts.ISOLATION)
    keys = list(dict.fromkeys(key for own in seen.values() for key in own))
    costs = [one.found for ranking in report.choice.ranked for one in ranking.figures]
    costs = costs[:_MOST_COSTS]
    cost_table = overview.overheads(findings, costs)
    parts = []
    for start in range(0, len(keys), _COLUMNS):
        shown = keys[start : start + _COLUMNS]
        rows = [
            [*row, *(_cell(seen.get(engine, {}).get(key, [])) for key in shown)]
            for engine, row in zip(findings.engines, cost_table.rows, strict=True)
        ]
        table = Table([*cost_table.header, *shown], rows, cost_table.figures, style="matrix")
        parts.append(Part(tables=[table]))
    return Section(
        "Isolation",
        _INTRODUCTION
        + (f" The engine's costs are shown beside it. {overview.KEY}" if costs else ""),
        parts,
    )


def _cell(texts: list[str]) -> str | Cell:
    if len(texts) > 1:
        return Cell("changed", "inconclusive", listed((f"“{text}”" for text in texts), 4))
    if not texts:
        return display.NOTHING
    word, _, why = texts[0].partition(": ")
    tone = {"holds": "holds", "does not hold": "broken"}.get(word)
    return Cell(word, tone, why) if tone else texts[0]
