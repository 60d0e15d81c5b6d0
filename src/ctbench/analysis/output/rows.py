"""The comparison as rows of words, which the terminal and Markdown lay out."""

from typing import NamedTuple

from ctbench.analysis import metrics, wording
from ctbench.analysis.findings import MetricFindings
from ctbench.analysis.summary import Summary
from ctbench.analysis.wording import Digits

HEADER = ("Engine", "n", "Mean", "Diff.", "95 % interval", "Change", "Verdict")
RIGHT_ALIGNED = range(1, 6)


class Line(NamedTuple):
    cells: tuple[str, ...]
    verdict: str
    remark: str  # What was left out of this mean; and its range, where there is no interval.
    is_partial: bool  # Some iterations were left out.


def heading(found: MetricFindings) -> tuple[str, str]:
    """A title, and the small print that goes with it."""
    metric, title = found.metric, metrics.title(found.metric)
    small_print = (
        metric.name if title != metric.name else "",
        "higher is better" if metric.better == "higher" else "",
        Digits.of(found).margin(found),
        found.baseline.stand_in and f"against {found.baseline.stand_in}",
    )
    return f"{title} ({metric.unit})" if metric.unit else title, ", ".join(
        filter(None, small_print)
    )


def lines(found: MetricFindings) -> list[Line]:
    digits, base = Digits.of(found), found.baseline
    result = [
        Line((*_own(base, digits), "", "", "", ""), "", _remark(base, digits), bool(base.left_out))
    ]
    for comparison in found.ranked:
        note = wording.verdict_note(comparison)
        if comparison.obstacle:
            verdict = f"none: {note}"
        else:
            verdict = f"{comparison.verdict} ({note})" if note else comparison.verdict
        cells = (
            *_own(comparison.engine, digits),
            digits.difference(comparison.difference),
            digits.span(comparison),
            wording.percent(comparison.percent),
            verdict,
        )
        other = comparison.baseline.engine
        remarks = (
            f"against {other}" if other != base.engine else "",
            _remark(comparison.engine, digits),
        )
        remark, is_partial = "; ".join(filter(None, remarks)), bool(comparison.engine.left_out)
        result.append(Line(cells, wording.verdict(comparison), remark, is_partial))
    return result


def _own(side: Summary, digits: Digits) -> tuple[str, str, str]:
    return side.engine, str(side.n), digits.mean(side.mean)


def _remark(side: Summary, digits: Digits) -> str:
    spread = side.n == 1 and side.lowest != side.highest
    parts = (
        f"range {digits.mean(side.lowest)} to {digits.mean(side.highest)}" if spread else "",
        f"left out: {side.left_out_words}" if side.left_out else "",
    )
    return "; ".join(filter(None, parts))
