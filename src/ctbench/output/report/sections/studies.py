"""The studies' figures beside ours."""

from statistics import fmean

from ctbench.analysis.compare.findings import Findings, MetricFindings
from ctbench.analysis.model import metrics
from ctbench.analysis.model.evidence import BASELINE_NAMES
from ctbench.analysis.stats.no_verdict import is_emulated
from ctbench.hostutil import display
from ctbench.hostutil.text import counted
from ctbench.output.report import published
from ctbench.output.report.blocks import Part, ReportInput, Section
from ctbench.output.report.published import PublishedFigure
from ctbench.output.tables.table import Cell, Row, Table

_INTRODUCTION = (
    "Each study ran once, on another board and with other software. Its figures are context: "
    "they enter no verdict, and a gap between theirs and ours need not be an engine's doing. "
    "Percentages are changes from running without an engine."
)


def beside_ours(report: ReportInput) -> Section:
    findings, parts = report.findings, []
    for study in published.studies():
        rows = [
            _row(findings, figure, found)
            for figure in study.figures
            if (found := _measured(findings, figure))
        ]
        if rows:
            header = ("Engine", "Metric", "Theirs, on another board", "Ours", "Note")
            table = Table(header, rows, figures=(2, 3), style="studies")
            text = f"{study.flaws} The preset “{study.preset}” has its settings."
            parts.append(Part(study.name, f"on {study.board}", tables=[table], text=text))
    return Section("Published figures", _INTRODUCTION, parts)


def _measured(findings: Findings, figure: PublishedFigure) -> list[MetricFindings]:
    return [
        found
        for name, found in findings.by_metric.items()
        if any(metrics.matches(name, pattern) for pattern in figure.metrics)
        and any(side.n for side in found.summaries)
    ]


def _row(findings: Findings, figure: PublishedFigure, found: list[MetricFindings]) -> Row:
    names = BASELINE_NAMES if figure.engine in BASELINE_NAMES else (figure.engine,)
    engine = next((name for name in findings.engines if name.casefold() in names), figure.engine)
    native = findings.baseline.casefold() in BASELINE_NAMES
    metric = found[0].metric
    title = figure.title or metrics.title(metric)
    ours = _ours(figure, found, engine, native)
    return [engine, title, _theirs(figure, metric.unit), ours, figure.note]


def _theirs(figure: PublishedFigure, unit: str) -> Cell:
    amount = figure.amount_in(unit)
    figures = (
        figure.amount
        if amount is None or figure.amount.endswith(f" {unit}")
        else _amount(figure, amount, unit),
        "" if figure.our_percent is None else display.percent(figure.our_percent),
        figure.words,
    )
    as_printed = (
        figure.called,
        figure.share_of and f"{figure.amount} of {figure.share_of}",
        f"total time {display.percent(figure.percent)}" if figure.of_time else "",
    )
    return Cell(_joined(*figures), note=_joined(*as_printed))


def _ours(figure: PublishedFigure, found: list[MetricFindings], engine: str, native: bool) -> Cell:
    """`native`: whether our differences, like theirs, are from running without an engine."""
    sides = [(f.metric, s) for f in found for s in f.summaries if s.engine == engine and s.n]
    if not sides:
        return Cell(display.NOTHING, note="not measured")
    changes = [c for f in found for c in f.comparisons if native and c.engine.engine == engine]
    percents = [change.percent for change in changes if change.percent is not None]
    if figure.amount and figure.percent is None:
        percents = []  # Theirs has none to set them beside.
    amounts = [c.difference for c in changes] if figure.is_increase else [s.mean for _, s in sides]
    (metric, side), amount, spread = sides[0], "", ""
    if len(amounts) == 1:
        amount = _amount(figure, amounts[0], metric.unit)
    if len(percents) > 1:
        ends = f"{display.percent(min(percents))} to {display.percent(max(percents))}"
        spread = f"mean of {counted(len(percents), 'metric')}, {ends}"
    text = _joined(amount, display.percent(fmean(percents)) if percents else "")
    note = _joined(spread, "emulated" if is_emulated(metric, side) else "")
    return Cell(text or display.NOTHING, note=note)


def _amount(figure: PublishedFigure, amount: float | None, unit: str) -> str:
    return display.with_unit(display.number(amount, signed=figure.is_increase), unit)


def _joined(*parts: str) -> str:
    """A narrow screen may break the line between figures, but not before a unit."""
    return ", ".join(filter(None, parts)).replace(" %", "\N{NO-BREAK SPACE}%")
