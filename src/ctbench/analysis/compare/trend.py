"""Each engine against itself in earlier releases, in every metric."""

from collections.abc import Sequence
from dataclasses import dataclass

from ctbench.analysis.compare import releases
from ctbench.analysis.model import metrics
from ctbench.analysis.model.evidence import Evidence, Metric
from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.reasons import NoVerdict
from ctbench.analysis.notices import platform
from ctbench.analysis.notices.withheld import withheld_notices
from ctbench.analysis.stats.comparison import Comparison, compare
from ctbench.analysis.stats.margins import Margin, require_used
from ctbench.analysis.stats.summary import summary_of
from ctbench.formats.errors import InputError
from ctbench.hostutil.text import listed


@dataclass(frozen=True)
class MetricTrend:
    """One metric through the releases. A comparison's `baseline` is the engine as it was."""

    metric: Metric
    by_engine: dict[str, list[Comparison]]  # Today against each earlier release, oldest first.

    @property
    def latest(self) -> list[Comparison]:
        return [own[-1] for own in self.by_engine.values()]


@dataclass(frozen=True)
class Trend:
    evidence: Evidence
    by_metric: dict[str, MetricTrend]
    platform: str
    caveats: list[Notice]
    notices: list[Notice]

    @property
    def earlier(self) -> list[str]:
        return [release.name for release in self.evidence.earlier]

    @property
    def metrics(self) -> list[Metric]:
        return [metric_trend.metric for metric_trend in self.by_metric.values()]

    @property
    def deciding(self) -> list[Metric]:
        return metrics.deciding(self.metrics)

    def of(self, chosen: Sequence[Metric]) -> list[MetricTrend]:
        return [self.by_metric[metric.name] for metric in chosen]


def trend_of(evidence: Evidence, margins: Sequence[Margin] = ()) -> Trend:
    """`evidence` has been given its earlier releases by `load_earlier`."""
    require_used(margins, evidence.metrics.values())
    last = evidence.earlier[-1]
    gone = [one for one in last.engines if not releases.spelling(evidence.engines, one)]
    new = [one for one in evidence.engines if not releases.spelling(last.engines, one)]
    by_metric = {}
    for metric in metrics.in_order(evidence.metrics.values()):
        by_engine = {}
        for engine in (*evidence.engines, *gone):
            now = summary_of(evidence, engine, metric.name)
            then = [releases.side(earlier, engine, metric) for earlier in evidence.earlier]
            if now.n or now.left_out["failed"] or any(side.n for side in then):
                by_engine[engine] = [compare(metric, now, side, margins) for side in then]
        if by_engine:
            by_metric[metric.name] = MetricTrend(metric, by_engine)

    every = [
        one
        for metric_trend in by_metric.values()
        for own in metric_trend.by_engine.values()
        for one in own
    ]
    if not any(one.difference is not None for one in every):
        raise InputError(
            "no engine has a metric both here and in the earlier results",
            f"These results have {listed(evidence.engines)}, and the earlier ones have "
            f"{listed(last.engines)}. "
            "Give --against results of the same engine and plan.",
            last.name,
        )
    notices = list(evidence.notices)
    notices += [Notice.of(engine, f"only {last.name} has results for it") for engine in gone]
    notices += [Notice.of(engine, f"{last.name} has no results for it") for engine in new]
    if lost := [name for name in last.metrics if not releases.spelling(evidence.metrics, name)]:
        notices.append(Notice(f"Only {last.name} has {listed(lost, 3)}"))
    if any(one.no_verdict is NoVerdict.ONE_BOOT for one in every):
        what = "A single boot gives no interval and no verdict"
        notices.append(Notice(what, remedy="Measure three boots or more."))
    if drifting := [one.metric.name for one in every if one.no_verdict is NoVerdict.DRIFT]:
        names = listed(dict.fromkeys(drifting), 3)
        what = f"{names}: the values rise or fall from boot to boot, so this may be drift"
        notices.append(Notice(what, remedy="Measure both releases again, in the other order."))
    notices += withheld_notices(every)
    caveats = [one for each in (evidence, *evidence.earlier) for one in platform.caveats(each)]
    return Trend(evidence, by_metric, platform.describe(evidence), caveats, notices)
