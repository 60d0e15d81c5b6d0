"""Why verdicts were withheld, where the evidence for that stands nowhere else."""

from collections.abc import Iterable

from ctbench.analysis.model.evidence import Metric
from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.reasons import NoVerdict
from ctbench.analysis.stats.comparison import Comparison
from ctbench.analysis.stats.meter_step import hides, in_words, instrument, is_metered
from ctbench.analysis.stats.summary import Summary


def withheld_notices(comparisons: Iterable[Comparison]) -> list[Notice]:
    """Of unlike clock speeds, and of other load on the device."""
    notices: dict[tuple[str, NoVerdict], Notice] = {}
    for one in comparisons:
        if one.no_verdict is NoVerdict.UNLIKE_CLOCKS:
            causes = {one.engine.engine: f"{_clock(one.engine)} against {_clock(one.baseline)}"}
            what = "its CPU ran at another clock speed, so its CPU cost gets no verdict"
        elif one.no_verdict is NoVerdict.OTHER_LOAD:
            causes = {s.engine: s.doubt.detail for s in (one.engine, one.baseline) if s.doubt}
            what = "the device was busy, so CPU cost, times, rates and power get no verdict"
        else:
            continue
        for engine, cause in causes.items():
            notice = Notice.of(engine, what, cause, f"To get one, {one.no_verdict.remedy}.")
            notices.setdefault((engine, one.no_verdict), notice)
    return list(notices.values())


def _clock(side: Summary) -> str:
    speed = [f"{side.mhz:.0f} MHz"] if side.mhz else []
    return ", ".join([*speed, *sorted(side.governors)])


def step_notices(compared: Iterable[tuple[Metric, Iterable[Comparison]]]) -> list[Notice]:
    """Energy is hidden where power is, so it is named only if no power has been."""
    found = {metric: notice for metric, each in compared if (notice := _step_notice(metric, each))}
    metered = {metric: notice for metric, notice in found.items() if is_metered(metric)}
    power = [notice for metric, notice in metered.items() if metric.unit == "W"]
    searched = [notice for metric, notice in found.items() if metric not in metered]
    return (power or [*metered.values()]) + searched[:1]


def _step_notice(metric: Metric, comparisons: Iterable[Comparison]) -> Notice | None:
    """Names the engines whose difference from the baseline is hidden."""
    hidden = [
        f"{each.engine.engine} ({in_words(metric, abs(each.difference or 0))})"
        for each in comparisons
        if hides(metric, each.difference)
        # Headroom that is equivalent to within one step needs no excuse.
        and (is_metered(metric) or each.no_verdict is NoVerdict.COARSE_STEP)
    ]
    if not hidden:
        return None
    return Notice(
        f"{metric.name}: {instrument(metric)} cannot resolve the difference for "
        f"{', '.join(hidden)}; its step is {in_words(metric, metric.resolution or 0)}"
    )
