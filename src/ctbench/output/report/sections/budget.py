"""Every limit of the budget."""

from ctbench.output.answer.outcomes import conclusion, limit_words
from ctbench.output.report.blocks import Part, Section, Subject
from ctbench.output.tables.table import Cell, Table


def limits(subject: Subject) -> Section:
    outcomes = subject.outcomes
    if not outcomes:
        return Section("Budget", "", [])
    header = ("Engine", "Metric", "Limit", "Measured (95 %)", "Room", "Outcome")
    rows: list[list[str | Cell]] = [
        [o.engine, o.metric, limit_words(o), o.measured, o.room, Cell(o.label, o.status, o.reason)]
        for o in outcomes
    ]
    introduction = f"{conclusion(outcomes)} A limit holds when the whole interval does."
    table = Table(header, rows, figures=(3, 4))
    return Section("Budget", introduction, [Part(tables=[table])])
