"""What the step of a power meter, or of the search for headroom, keeps it from telling.

A steady load can be read wrongly by half a step in every sample of every boot, so no interval
shows this error and more boots do not lessen it.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ctbench.analysis.model.evidence import Metric
from ctbench.analysis.model.notice import Notice
from ctbench.analysis.stats.statistics import Interval
from ctbench.analysis.stats.summary import Summary

if TYPE_CHECKING:
    from ctbench.analysis.stats.comparison import Comparison


def is_metered(metric: Metric) -> bool:
    return not (metric.declared and metric.declared.searched)


def hides(metric: Metric, difference: float | None) -> bool:
    """Whether a difference of two means is less than one step."""
    return difference is not None and abs(difference) < (metric.resolution or 0)


def forbids_verdict(metric: Metric, difference: float, interval: Interval, margin: float) -> bool:
    """A hidden difference is still too small to matter if one step more fits in the margin."""
    most = max(map(abs, interval)) + (metric.resolution or 0)
    return hides(metric, difference) and most > margin


def blur(metric: Metric, sides: Sequence[Summary], in_percent: bool) -> float:
    """How far the step can move one side's mean, or its difference from a second side's."""
    size = len(sides) * (metric.resolution or 0) / 2
    reference = sides[-1].mean
    return 100 * size / abs(reference) if in_percent and reference else size


def too_coarse(metric: Metric) -> str:
    step = _in_words(metric, metric.resolution or 0)
    return f"{_instrument(metric)} cannot resolve this: its step is {step}"


def _instrument(metric: Metric) -> str:
    return "the meter" if is_metered(metric) else "the search"


def _in_words(metric: Metric, size: float) -> str:
    return f"{size * 1000:.3g} mW" if metric.unit == "W" else f"{size:.3g} {metric.unit}"


def _notice(metric: Metric, comparisons: Iterable["Comparison"]) -> Notice | None:
    """Names the engines whose difference from the baseline is hidden."""
    hidden = [
        f"{each.engine.engine} ({_in_words(metric, abs(each.difference or 0))})"
        for each in comparisons
        # Headroom that is equivalent to within one step needs no excuse.
        if hides(metric, each.difference) and (is_metered(metric) or each.obstacle == "coarse step")
    ]
    if not hidden:
        return None
    return Notice(
        f"{metric.name}: {_instrument(metric)} cannot resolve the difference for "
        f"{', '.join(hidden)}; its step is {_in_words(metric, metric.resolution or 0)}"
    )


def notices(compared: Iterable[tuple[Metric, Iterable["Comparison"]]]) -> list[Notice]:
    """Energy is hidden where power is, so it is named only if no power has been."""
    found = {metric: notice for metric, each in compared if (notice := _notice(metric, each))}
    metered = {metric: notice for metric, notice in found.items() if is_metered(metric)}
    power = [notice for metric, notice in metered.items() if metric.unit == "W"]
    searched = [notice for metric, notice in found.items() if metric not in metered]
    return (power or [*metered.values()]) + searched[:1]
