"""Minimum, mean and maximum of each engine."""

from matplotlib.figure import Figure

from ctbench.analysis.compare.findings import MetricFindings
from ctbench.output.report.figures import canvas
from ctbench.output.report.palette import INK, MUTED, RULE, Look
from ctbench.output.tables import wording


def draw(found: MetricFindings, looks: dict[str, Look]) -> Figure:
    sides = [found.baseline, *(comparison.engine for comparison in found.ranked)]
    axes = canvas.engine_rows([side.engine for side in sides])
    digits = wording.Digits.of(found)
    unjudged = {each.engine.engine for each in found.comparisons if each.no_verdict}
    for row, side in enumerate(sides):
        if side.mean is None or side.lowest is None or side.highest is None:
            axes.text(0, row, " no value", va="center", color=MUTED)
            continue
        look = Look(RULE, "") if side.engine in unjudged else looks[side.engine]
        axes.barh(row, side.mean, height=0.62, **canvas.fill(look))
        if side.lowest < side.highest:
            whisker = ([side.lowest, side.highest], [row, row])
            axes.plot(*whisker, color=INK, linewidth=0.9, marker="|", markersize=5)
        end = (max(side.highest, 0), row)
        axes.annotate(digits.mean(side.mean), end, (4, 0), textcoords="offset points", va="center")
    axes.set_xlabel(canvas.shortened(found.metric.unit))
    return canvas.figure_of(axes)
