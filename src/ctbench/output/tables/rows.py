"""The comparison as rows of words, which the terminal and Markdown lay out."""

from typing import NamedTuple

from ctbench.analysis.compare.findings import MetricFindings
from ctbench.analysis.model import metrics
from ctbench.analysis.model.evidence import Metric
from ctbench.analysis.stats.comparison import Comparison
from ctbench.analysis.stats.summary import Summary
from ctbench.hostutil import display
from ctbench.hostutil.text import clauses
from ctbench.output.tables import wording
from ctbench.output.tables.wording import Digits

HEADER = ("Engine", "n", "Mean", "Diff.", "95 % interval", "Change", "Verdict")
RIGHT_ALIGNED = range(1, 6)


class MetricRow(NamedTuple):
    cells: tuple[str, ...]
    verdict: str
    remark: str  # What was left out of this mean; and its range, where there is no interval.
    is_partial: bool  # Some iterations were left out.


class MetricTable(NamedTuple):
    """One metric's lines."""

    title: str
    subtitle: str
    lines: list[MetricRow]

    @classmethod
    def of(cls, metric: Metric, lines: list[MetricRow], *notes: str) -> "MetricTable":
        title = metrics.title(metric)
        name = metric.name if title != metric.name else ""
        direction = "higher is better" if metric.better == "higher" else ""
        subtitle = ", ".join(filter(None, (name, direction, *notes)))
        return cls(f"{title} ({metric.unit})" if metric.unit else title, subtitle, lines)


def metric_table(found: MetricFindings) -> MetricTable:
    digits, base = Digits.of(found), found.baseline
    result = [
        MetricRow(
            (*_own(base, digits), "", "", "", ""), "", _remark(base, digits), bool(base.left_out)
        )
    ]
    for comparison in found.ranked:
        cells = (*_own(comparison.engine, digits), *difference_cells(comparison, digits))
        other = comparison.baseline.engine
        against = f"against {other}" if other != base.engine else ""
        remark = clauses(against, _remark(comparison.engine, digits))
        is_partial = bool(comparison.engine.left_out)
        result.append(MetricRow(cells, wording.verdict(comparison), remark, is_partial))
    fallback_metric = f"against {base.fallback_metric}" if base.fallback_metric else ""
    return MetricTable.of(found.metric, result, digits.margin(found), fallback_metric)


def difference_cells(comparison: Comparison, digits: Digits) -> tuple[str, str, str, str]:
    """The difference, its interval, the change in percent, and the verdict."""
    note = wording.verdict_note(comparison)
    if comparison.no_verdict:
        verdict = f"none: {note}"
    else:
        verdict = f"{comparison.verdict} ({note})" if note else comparison.verdict
    difference = digits.difference(comparison.difference)
    return difference, digits.span(comparison), display.percent(comparison.percent), verdict


def _own(side: Summary, digits: Digits) -> tuple[str, str, str]:
    return side.engine, str(side.n), digits.mean(side.mean)


def _remark(side: Summary, digits: Digits) -> str:
    spread = side.n == 1 and side.lowest != side.highest
    return clauses(
        f"range {digits.mean(side.lowest)} to {digits.mean(side.highest)}" if spread else "",
        f"left out: {side.left_out_words}" if side.left_out else "",
    )
