"""What the step of a power meter, or of the search for headroom, keeps it from telling.

A steady load can be read wrongly by half a step in every sample of every boot, so no interval
shows this error and more boots do not lessen it.
"""

from collections.abc import Sequence

from ctbench.analysis.model.evidence import Metric
from ctbench.analysis.stats.statistics import Interval
from ctbench.analysis.stats.summary import Summary


def is_metered(metric: Metric) -> bool:
    return not (metric.declared and metric.declared.searched)


def hides(metric: Metric, difference: float | None) -> bool:
    """Whether a difference of two means is less than one step."""
    return difference is not None and abs(difference) < (metric.resolution or 0)


def forbids_verdict(metric: Metric, difference: float, interval: Interval, margin: float) -> bool:
    """A hidden difference is still too small to matter if one step more fits in the margin."""
    most = max(map(abs, interval)) + (metric.resolution or 0)
    return hides(metric, difference) and most > margin


def blur(metric: Metric, sides: Sequence[Summary]) -> float:
    """How far the step can move one side's mean, or its difference from a second side's."""
    return len(sides) * (metric.resolution or 0) / 2


def too_coarse(metric: Metric) -> str:
    step = in_words(metric, metric.resolution or 0)
    return f"{instrument(metric)} cannot resolve this: its step is {step}"


def instrument(metric: Metric) -> str:
    return "the meter" if is_metered(metric) else "the search"


def in_words(metric: Metric, size: float) -> str:
    return f"{size * 1000:.3g} mW" if metric.unit == "W" else f"{size:.3g} {metric.unit}"
