"""Tables with a row for each engine and a column for each of a few metrics."""

from ctbench.analysis.compare.findings import Findings, MetricFindings
from ctbench.analysis.model import metrics
from ctbench.output.report.blocks import emulation_mark
from ctbench.output.tables import wording
from ctbench.output.tables.table import Cell, Row, Table

KEY = (
    "The first row has the baseline’s values, and the others differ from it: ✓ better, ✕ worse, "
    "= equivalent, ? inconclusive. The best mean is shaded, whether or not its lead is real."
)


def overheads(findings: Findings, shown: list[MetricFindings]) -> Table:
    """The baseline's means, and under them each engine's difference with its verdict."""
    columns = []
    for found in shown:
        digits = wording.Digits.of(found)
        column = [Cell(digits.mean(found.baseline.mean), note=found.baseline.left_out_words)]
        judged = [each for each in found.ranked if not each.no_verdict]
        best = digits.difference(judged[0].difference) if len(judged) > 1 else None
        for each in found.comparisons:
            text = digits.difference(each.difference)
            notes = (each.no_verdict, each.engine.left_out_words if each.engine.n else "")
            tone = "" if each.no_verdict else each.verdict
            column.append(
                Cell(text, tone, ", ".join(filter(None, notes)), bool(tone) and text == best)
            )
        columns.append(column)
    return _table(findings, [_heading(found) for found in shown], columns)


def means(findings: Findings, shown: list[MetricFindings]) -> Table:
    header, columns = [], []
    for found in shown:
        digits = wording.Digits.of(found)
        header.append(_heading(found))
        columns.append([Cell(digits.mean(s.mean), note=s.left_out_words) for s in found.summaries])
    return _table(findings, header, columns)


def _heading(found: MetricFindings) -> str:
    unit = found.metric.unit and f" ({found.metric.unit})"
    return metrics.title(found.metric) + emulation_mark(found) + unit


def _table(findings: Findings, header: list[str], columns: list[list[Cell]]) -> Table:
    rows: list[Row] = [
        [engine, *(column[row] for column in columns)]
        for row, engine in enumerate(findings.engines)
    ]
    return Table(["Engine", *header], rows, range(1, len(header) + 1), style="glance")
