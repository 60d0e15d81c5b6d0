"""Each engine against itself in earlier releases."""

from functools import partial
from itertools import pairwise

from matplotlib.figure import Figure

from ctbench.analysis.compare import releases
from ctbench.analysis.compare.trend import MetricTrend, Trend
from ctbench.analysis.stats.comparison import Comparison
from ctbench.output.report.blocks import Chart, Part, Section
from ctbench.output.report.figures import canvas, lines
from ctbench.output.report.palette import Look
from ctbench.output.tables import trend_rows
from ctbench.output.tables.table import Cell, Row, Table

_LABEL_ROOM = 44  # Characters, for all releases' names along the axis.


def section(trend: Trend, looks: dict[str, Look]) -> Section:
    deciding = trend.of(trend.deciding)
    others = trend.of([metric for metric in trend.metrics if metric not in trend.deciding])
    parts = [
        _changes(trend),
        *(_of_metric(trend, metric_trend, looks) for metric_trend in deciding),
    ]
    parts += [_of_metric(trend, metric_trend, {}, "Other metrics") for metric_trend in others]
    return Section("Against earlier releases", trend_rows.KEY, parts, is_open=True)


def _changes(trend: Trend) -> Part:
    steps = list(pairwise([*trend.evidence.earlier, trend.evidence]))
    rows = [
        (after.name, change.what, change.before, change.after, ", ".join(change.engines))
        for before, after in steps
        for change in releases.changes(before, after)
    ]
    if rows:
        header = ("Release", "Changed", "From", "To", "Engines")
        return Part("What changed", tables=[Table(header, rows, style="matrix")])
    said = releases.change_lines(trend.evidence) or ["A samples table does not record it."]
    return Part("What changed", text=" ".join(said))


def _of_metric(
    trend: Trend, metric_trend: MetricTrend, looks: dict[str, Look], fold: str = ""
) -> Part:
    """It has a figure where there are `looks` and three releases or more."""
    title, subtitle, own = trend_rows.metric_table(trend, metric_trend)
    rows: list[Row] = [
        [*line.cells[:-1], Cell(line.cells[-1], line.verdict, line.remark)] for line in own
    ]
    drawn = {
        engine: _line(comparisons)
        for engine, comparisons in metric_trend.by_engine.items()
        if engine in looks and sum(not one.no_verdict for one in comparisons) > 1
    }
    draw = partial(_figure, drawn, looks, [*trend.earlier, "now"], metric_trend.metric.unit)
    chart = Chart(
        f"releases-{metric_trend.metric.name}", f"{title}: mean, and range of boots", draw
    )
    table = Table(trend_rows.HEADER, rows, trend_rows.RIGHT_ALIGNED)
    return Part(title, subtitle, [chart] if drawn else [], [table], fold)


def _line(comparisons: list[Comparison]) -> lines.Line:
    sides = [*(one.baseline for one in comparisons), comparisons[-1].engine]
    return lines.Line.of({place: side.units for place, side in enumerate(sides) if side.n})


def _figure(
    drawn: dict[str, lines.Line], looks: dict[str, Look], names: list[str], unit: str
) -> Figure:
    figure = lines.draw(drawn, looks, "Release", unit)
    step = -(-len(names) // 6)
    places = range(len(names) - 1, -1, -step)
    # Releases' paths differ at their ends.
    room = _LABEL_ROOM // len(places)
    labels = [canvas.shortened(names[place][::-1], room)[::-1] for place in places]
    figure.axes[0].set_xticks(places, labels)
    return figure
