"""Every engine against the baseline in every metric, with all that a reader must be told."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ctbench.analysis.compare import baseline_fallback
from ctbench.analysis.model import catalogue, metrics
from ctbench.analysis.model.evidence import BASELINE_NAMES, Evidence, Metric
from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.reasons import NoVerdict
from ctbench.analysis.notices import comparability, platform
from ctbench.analysis.notices.growth import Growth, find_growth, leftover_notices
from ctbench.analysis.notices.withheld import step_notices, withheld_notices
from ctbench.analysis.stats.comparison import Comparison, compare
from ctbench.analysis.stats.margins import Margin, require_used
from ctbench.analysis.stats.summary import Summary, summaries
from ctbench.formats.errors import InputError, shortened
from ctbench.formats.measuring.metrics import MetricSpec
from ctbench.formats.suites import storage
from ctbench.hostutil.text import listed, quoted, suggestion

NO_OVERHEADS = Notice(
    "Overheads need a baseline and another engine. You can name the baseline with --baseline"
)


@dataclass(frozen=True)
class MetricFindings:
    metric: Metric
    baseline: Summary
    comparisons: list[Comparison]

    @property
    def summaries(self) -> list[Summary]:
        return [self.baseline, *(comparison.engine for comparison in self.comparisons)]

    @property
    def ranked(self) -> list[Comparison]:
        """Best first; then those with no verdict, as they came; then those with no mean."""

        def rank(each: Comparison) -> tuple[bool, bool, float]:
            mean = 0 if each.no_verdict else each.engine.mean or 0
            return each.engine.mean is None, bool(each.no_verdict), self.metric.sign * mean

        return sorted(self.comparisons, key=rank)


@dataclass(frozen=True)
class Findings:
    evidence: Evidence
    baseline: str
    by_metric: dict[str, MetricFindings]
    growth: list[Growth]
    platform: str
    caveats: list[Notice]  # On the platform. They stand above the figures.
    notices: list[Notice]
    margins: Sequence[Margin] = ()

    @property
    def engines(self) -> list[str]:
        """The baseline first."""
        return sorted(self.evidence.engines, key=lambda engine: engine != self.baseline)

    @property
    def metrics(self) -> list[Metric]:
        return [found.metric for found in self.by_metric.values()]

    @property
    def deciding(self) -> list[Metric]:
        """Engines that share a root, as in the demo, differ only in the size of their stores."""
        chosen = metrics.deciding(self.metrics)
        total, store = map(self.by_metric.get, (storage.TOTAL.name, storage.STORE.name))
        if total and store and not any(side.n for side in total.summaries):
            return [store.metric if metric == total.metric else metric for metric in chosen]
        return chosen

    def of(self, chosen: Sequence[Metric]) -> list[MetricFindings]:
        return [self.by_metric[metric.name] for metric in chosen]

    def declared_as(self, *families: MetricSpec) -> list[MetricFindings]:
        every = self.by_metric.items()
        return [found for one in families for name, found in every if catalogue.is_of(one, name)]

    def known(self, names: Iterable[str]) -> list[MetricFindings]:
        return [self.by_metric[name] for name in names if name in self.by_metric]


def analyse(
    evidence: Evidence, baseline: str | None = None, margins: Sequence[Margin] = ()
) -> Findings:
    baseline = choose_baseline(evidence, baseline)
    others = [engine for engine in evidence.engines if engine != baseline]
    require_used(margins, evidence.metrics.values())

    against = {
        one: comparability.like_baseline(evidence.configurations, one, baseline) for one in others
    }
    by_metric = {}
    for metric in metrics.in_order(evidence.metrics.values()):
        bases = {
            one: baseline_fallback.reference(evidence, one, metric)
            for one in {baseline, *against.values()}
        }
        sides = summaries(evidence, metric.name)
        comparisons = [compare(metric, sides[one], bases[against[one]], margins) for one in others]
        by_metric[metric.name] = MetricFindings(metric, bases[baseline], comparisons)

    growth = find_growth(evidence)
    notices = [*evidence.notices, *(one.notice for one in growth), *leftover_notices(evidence)]
    notices += _thin_evidence(list(by_metric.values()))
    notices += _drift(list(by_metric.values()))
    notices += withheld_notices(one for found in by_metric.values() for one in found.comparisons)
    notices += step_notices((f.metric, f.comparisons) for f in by_metric.values())
    where, caveats = platform.describe(evidence), platform.caveats(evidence)
    caveats += baseline_fallback.caveats(
        (name, found.baseline) for name, found in by_metric.items()
    )
    return Findings(evidence, baseline, by_metric, growth, where, caveats, notices, margins)


def has_overheads(evidence: Evidence) -> bool:
    """Whether there is a baseline by its name, and an engine to set against it."""
    names = [engine.casefold() for engine in evidence.engines]
    return len(names) > 1 and any(name in BASELINE_NAMES for name in names)


def choose_baseline(evidence: Evidence, wanted: str | None) -> str:
    names = (wanted.strip().casefold(),) if wanted else BASELINE_NAMES
    found = [engine for engine in evidence.engines if engine.casefold() in names]
    if len(found) == 1:
        return found[0]
    if wanted:
        remedy = suggestion(wanted, evidence.engines)
        raise InputError(f"no engine is called {quoted(wanted)}", remedy)
    if found:
        cause = f"both {' and '.join(found)} could be the baseline"
        raise InputError(cause, "Choose one with --baseline NAME.")
    raise InputError(
        "no engine is called baseline or native",
        f"Add the baseline's results, or give --baseline one of: {listed(evidence.engines)}.",
    )


def _drift(found: list[MetricFindings]) -> list[Notice]:
    withheld = [c for each in found for c in each.comparisons if c.no_verdict is NoVerdict.DRIFT]
    engines = listed(dict.fromkeys(c.engine.engine for c in withheld))
    names = listed(dict.fromkeys(c.metric.name for c in withheld), 3)
    notice = Notice(
        f"Drift across boots cannot be ruled out for {engines} in {names}, so there is no verdict",
        remedy="Measure on a shootout card, whose engines boot in turn.",
    )
    return [notice] if withheld else []


def _thin_evidence(found: list[MetricFindings]) -> list[Notice]:
    once: dict[str, None] = {}
    gaps: dict[tuple[str, bool, str], list[str]] = {}
    for each in found:
        if any(comparison.no_verdict is NoVerdict.ONE_BOOT for comparison in each.comparisons):
            once |= {side.engine: None for side in each.summaries if side.n == 1}
        for side in each.summaries:
            for reason in side.missing_because:
                gaps.setdefault((side.engine, bool(side.n), reason), []).append(each.metric.name)
    every = [each.metric.name for each in found]
    notices = []
    for (engine, has_values, reason), names in gaps.items():
        lack = "some iterations have no value" if has_values else "there is no value"
        what = f"{lack} for {listed(metrics.as_patterns(names, every), 3)}"
        notices.append(Notice.of(engine, what, shortened(reason)))
    if once:
        what = f"There is only one boot of {listed(once)}, which gives no interval and no verdict"
        notices.append(Notice(what, remedy="Measure three boots or more."))
    return notices
