"""One engine against the baseline in one metric: the overhead, its interval and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ctbench.analysis.model.evidence import Metric
from ctbench.analysis.model.reasons import NoVerdict
from ctbench.analysis.stats import statistics
from ctbench.analysis.stats.margins import Margin, floor, margin_for
from ctbench.analysis.stats.no_verdict import interval_of, why_no_verdict
from ctbench.analysis.stats.statistics import Interval, MeanEstimate
from ctbench.analysis.stats.summary import Summary

Verdict = Literal["better", "worse", "equivalent", "inconclusive"]


@dataclass(frozen=True)
class Comparison:
    metric: Metric
    engine: Summary
    baseline: Summary
    difference: float | None = None
    interval: Interval | None = None
    percent: float | None = None
    percent_interval: Interval | None = None
    margin: float | None = None
    verdict: Verdict = "inconclusive"
    no_verdict: NoVerdict | None = None  # Why no verdict could be sought, or why it is withheld.
    more_boots: int | None = None


def compare(
    metric: Metric, engine: Summary, baseline: Summary, margins: Sequence[Margin] = ()
) -> Comparison:
    result = Comparison(metric, engine, baseline)
    ours, theirs = engine.estimate, baseline.estimate
    if ours is None or theirs is None:
        return replace(result, no_verdict=why_no_verdict(metric, engine, baseline))

    difference = ours.mean - theirs.mean
    seen = interval_of(metric, engine, baseline)
    interval = seen if min(ours.n, theirs.n) > 1 else None
    margin = margin_for(metric, theirs.mean, margins)
    result = replace(result, difference=difference, interval=interval, margin=margin)
    if not _near_zero(metric, theirs, difference):
        if metric.is_exact:
            percents = interval and Interval(*sorted(100 * end / theirs.mean for end in interval))
        else:
            percents = statistics.percent_interval(ours, theirs)
        result = replace(result, percent=100 * difference / theirs.mean, percent_interval=percents)

    reason = why_no_verdict(metric, engine, baseline, margin=margin)
    if reason is NoVerdict.NO_REBOOT:  # What shared a boot is not independent.
        result = replace(result, interval=None, percent_interval=None)
    if reason or not seen:
        return replace(result, no_verdict=reason)
    verdict = _verdict(seen, margin, metric.better)
    if metric.is_exact or verdict == "equivalent":
        return replace(result, verdict=verdict)
    if verdict == "inconclusive":
        return replace(result, more_boots=statistics.more_boots(ours, theirs, margin))
    to_spare = margin - abs(difference)
    if to_spare > 0 and why_no_verdict(metric, engine, baseline, limit=0):
        # Doubtful, but too small to matter: more boots would show just that.
        level = theirs._replace(mean=ours.mean)
        return replace(result, more_boots=statistics.more_boots(ours, level, to_spare))
    return replace(result, verdict=verdict)


def _near_zero(metric: Metric, baseline: MeanEstimate, difference: float) -> bool:
    """Within two standard deviations of zero, below what matters, or dwarfed by the difference."""
    least = max(2 * baseline.variance**0.5, floor(metric), abs(difference) / 10_000)
    return bool(abs(baseline.mean) <= least)


def _verdict(interval: Interval, margin: float, better: str) -> Verdict:
    if -margin <= interval.low and interval.high <= margin:
        return "equivalent"
    if interval.low <= 0 <= interval.high:
        return "inconclusive"
    return "better" if (interval.low > 0) == (better == "higher") else "worse"
