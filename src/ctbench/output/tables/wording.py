"""A comparison's figures and verdict, in the same words in every format."""

from dataclasses import dataclass

from ctbench.analysis.compare.findings import MetricFindings
from ctbench.analysis.stats.comparison import Comparison
from ctbench.analysis.stats.statistics import MOST_BOOTS, Interval
from ctbench.hostutil.display import (
    NOTHING,
    decimals_for,
    difference_unit,
    number,
    percent,
    with_unit,
)
from ctbench.hostutil.text import counted


def percent_span(interval: Interval | None) -> str:
    if interval is None:
        return NOTHING
    return f"{percent(interval.low).removesuffix(' %')} to {percent(interval.high)}"


def verdict(comparison: Comparison) -> str:
    return "no verdict" if comparison.no_verdict else comparison.verdict


def verdict_note(comparison: Comparison) -> str:
    """Why there is no verdict, or what would bring one."""
    if reason := comparison.no_verdict:
        return reason.with_remedy if reason.is_confound else reason
    if comparison.verdict != "inconclusive" or comparison.metric.is_exact:
        return ""
    if comparison.more_boots is None:
        return f">{MOST_BOOTS} boots"
    return f"+{counted(comparison.more_boots, 'boot')}"


@dataclass(frozen=True)
class Digits:
    """Formats all of a metric's figures alike, so that they line up."""

    decimals: int
    unit: str

    @classmethod
    def of(cls, found: MetricFindings) -> "Digits":
        means = [abs(side.mean) for side in found.summaries if side.mean]
        sizes = [min(means, default=0), *(c.margin * 10 for c in found.comparisons if c.margin)]
        most = decimals_for(max(means, default=0)) + 2
        return cls(min(most, max(map(decimals_for, sizes))), found.metric.unit)

    def mean(self, value: float | None) -> str:
        return number(value, self.decimals)

    def difference(self, value: float | None) -> str:
        return number(value, self.decimals, signed=True)

    def span(self, comparison: Comparison) -> str:
        interval = comparison.interval
        is_point = len(set(map(self.difference, interval or ()))) <= 1
        if comparison.metric.is_exact and comparison.difference is not None and is_point:
            return "exact"
        if interval is None:
            return NOTHING
        return f"{self.difference(interval.low)} to {self.difference(interval.high)}"

    def margin(self, found: MetricFindings) -> str:
        margin = next((c.margin for c in found.comparisons if not c.no_verdict), None)
        if margin is None:
            return ""
        return f"margin ±{with_unit(number(margin, self.decimals), difference_unit(self.unit))}"
