"""Every limit of the budget."""

from ctbench.analysis.budget.outcome import Outcome
from ctbench.hostutil.text import clauses
from ctbench.output.answer.outcomes import conclusion, limit_words
from ctbench.output.report.blocks import Part, ReportInput, Section
from ctbench.output.tables.table import Cell, Row, Table


def _outcome(outcome: Outcome) -> Cell:
    return Cell(outcome.label, outcome.status, clauses(outcome.forecast, outcome.reason))


def limits(report: ReportInput) -> Section:
    outcomes = report.outcomes
    if not outcomes:
        return Section("Budget", "", [])
    header = ("Engine", "Metric", "Limit", "Measured (95 %)", "Room", "Outcome")
    rows: list[Row] = [
        [o.engine, o.metric, limit_words(o), o.measured, o.room, _outcome(o)] for o in outcomes
    ]
    introduction = f"{conclusion(outcomes)} A limit holds when the whole interval does."
    table = Table(header, rows, figures=(3, 4))
    return Section("Budget", introduction, [Part(tables=[table])])
