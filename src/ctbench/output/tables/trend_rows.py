"""Engines against their earlier selves, as rows of words for every format."""

from collections.abc import Sequence

from ctbench.analysis.compare.findings import MetricFindings
from ctbench.analysis.compare.trend import MetricTrend, Trend
from ctbench.analysis.model import metrics
from ctbench.analysis.stats.comparison import Comparison
from ctbench.hostutil.text import counted, listed
from ctbench.output.tables import wording
from ctbench.output.tables.rows import MetricRow, MetricTable, difference_cells
from ctbench.output.tables.wording import Digits

HEADER = ("Engine", "Release", "n", "Mean", "Diff.", "95 % interval", "Change", "Now it is")
RIGHT_ALIGNED = range(2, 7)
KEY = "n is the number of boots. An earlier release's row shows the change since then."

_NOW = "now"


def headline(trend: Trend, shown: Sequence[MetricTrend]) -> str:
    """What became better or worse since the last release, and what only since one before."""
    latest = [one for metric_trend in shown for one in metric_trend.latest]
    said = [
        f"{verdict}: {_named(own)}"
        for verdict in ("worse", "better")
        if (own := [one for one in latest if wording.verdict(one) == verdict])
    ]
    for verdict in ("equivalent", "inconclusive", "no verdict"):
        if count := sum(wording.verdict(one) == verdict for one in latest):
            said.append(f"{verdict}: {counted(count, 'figure')}")
    crept = [
        own[-1]
        for metric_trend in shown
        for own in metric_trend.by_engine.values()
        if own[-1].verdict != "worse" and any(one.verdict == "worse" for one in own)
    ]
    creep = f" Worse than in an older release: {_named(crept)}." if crept else ""
    return f"Since {trend.earlier[-1]}, {'; '.join(said)}.{creep}"


def _named(comparisons: list[Comparison]) -> str:
    titles: dict[str, list[str]] = {}
    for one in comparisons:
        titles.setdefault(one.engine.engine, []).append(metrics.title(one.metric))
    return listed((f"{engine} ({listed(own, 3)})" for engine, own in titles.items()), 3)


def metric_table(trend: Trend, metric_trend: MetricTrend) -> MetricTable:
    metric = metric_trend.metric
    digits = Digits.of(MetricFindings(metric, metric_trend.latest[0].baseline, metric_trend.latest))
    lines = []
    for engine, own in metric_trend.by_engine.items():
        lines += [_then(name, one, digits) for name, one in zip(trend.earlier, own, strict=True)]
        now = own[-1].engine
        cells = (engine, _NOW, str(now.n), digits.mean(now.mean), "", "", "", "")
        remark = now.left_out_words and f"left out: {now.left_out_words}"
        lines.append(MetricRow(cells, "", remark, bool(remark)))
    return MetricTable.of(metric, lines)


def _then(release: str, comparison: Comparison, digits: Digits) -> MetricRow:
    then = comparison.baseline
    *figures, verdict = difference_cells(comparison, digits)
    verdict = verdict if then.n else "none: no data"
    cells = (then.engine, release, str(then.n), digits.mean(then.mean), *figures, verdict)
    remark = then.left_out_words and f"left out: {then.left_out_words}"
    return MetricRow(cells, wording.verdict(comparison), remark, bool(remark))
