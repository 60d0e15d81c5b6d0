"""Engine against engine in one thing that decides. docs/method.md has the reasoning."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from ctbench.analysis.compare.findings import Findings, MetricFindings
from ctbench.analysis.model import metrics
from ctbench.analysis.model.evidence import Metric
from ctbench.analysis.model.reasons import NoVerdict
from ctbench.analysis.stats.comparison import Comparison, compare
from ctbench.analysis.stats.margins import Margin, margin_for
from ctbench.analysis.stats.no_verdict import why_no_verdict
from ctbench.analysis.stats.statistics import more_boots, t_quantile, tail
from ctbench.hostutil.units import Amount

# `split`: two figures of one thing disagree. `open`: the boots so far cannot tell.
Standing = Literal["ahead", "behind", "level", "split", "open"]


class PairResult(NamedTuple):
    standing: Standing
    no_verdict: NoVerdict | None = None
    more_boots: int | None = None

    @property
    def is_tie(self) -> bool:
        return self.standing in ("level", "split")


class RankedMetric:
    """One metric. Every pair of engines has the margin that they have against the baseline."""

    def __init__(self, found: MetricFindings, margins: Sequence[Margin] = ()) -> None:
        self.found, self.metric = found, found.metric
        self.sides = {side.engine: side for side in found.summaries}
        reference = next((side.mean for side in found.summaries if side.mean is not None), 0)
        self.margin = margin_for(found.metric, reference, margins)
        self._compared = {(c.engine.engine, c.baseline.engine): c for c in found.comparisons}

    def between(self, engine: str, other: str) -> Comparison:
        if (engine, other) not in self._compared:
            sides, margin = (self.sides[engine], self.sides[other]), Amount(self.margin)
            self._compared[engine, other] = compare(self.metric, *sides, [Margin("*", margin)])
        return self._compared[engine, other]

    def own_no_verdict(self, engine: str) -> NoVerdict | None:
        """A reason for no verdict that lies in the engine's own values."""
        return why_no_verdict(self.metric, self.sides[engine])

    def no_verdict(self, engine: str) -> NoVerdict | None:
        """Why it has a verdict neither against the baseline nor against any other engine."""
        first = self.own_no_verdict(engine)
        for other in self.sides:
            if other != engine:
                if not (found := self.between(engine, other).no_verdict):
                    return None
                first = first or found
        return first

    def pair_result(self, engine: str, other: str, tries: int = 1) -> PairResult:
        """With several `tries` at finding a lead, each must be that much surer."""
        each = self.between(engine, other)
        if each.verdict == "equivalent" or self._is_hidden_by_step(each):
            return PairResult("level")
        if each.no_verdict:
            return PairResult("open", each.no_verdict)
        if (to_spare := self.margin - abs(each.difference or 0)) >= 0:
            return PairResult("open", more_boots=_boots_to_tie(each, to_spare))
        if each.verdict in ("better", "worse") and _bears(each, tries):
            return PairResult("ahead" if each.verdict == "better" else "behind")
        return PairResult("open", more_boots=each.more_boots)

    def may_lead(self, engine: str, other: str) -> bool:
        """Its mean is better by more than the margin, or the other has none to set against it."""
        ours, theirs = self.sides[engine].mean, self.sides[other].mean
        if ours is None or theirs is None:
            return ours is not None
        return self.metric.sign * (theirs - ours) > self.margin

    def _is_hidden_by_step(self, each: Comparison) -> bool:
        """A search's step is its margin, so boots that land a step apart show a tie."""
        if each.no_verdict is not NoVerdict.COARSE_STEP:
            return False
        found = [*each.engine.units, *each.baseline.units]
        is_steady = max(found) - min(found) <= self.margin + (self.metric.resolution or 0)
        return is_steady and abs(each.difference or 0) <= self.margin


class MetricRanking:
    """A metric, with the second figure that must agree where the results have one."""

    def __init__(self, *figures: RankedMetric) -> None:
        self.figures = figures
        self.metric = figures[0].metric
        self.title = metrics.title(self.metric)

    def no_verdict(self, engine: str) -> NoVerdict | None:
        return next(filter(None, (figure.no_verdict(engine) for figure in self.figures)), None)

    def own_no_verdict(self, engine: str) -> NoVerdict | None:
        return next(filter(None, (figure.own_no_verdict(engine) for figure in self.figures)), None)

    def counts(self, engines: Sequence[str]) -> bool:
        """A verdict that was withheld leaves the question open; it does not make it go away."""
        reasons = (self.no_verdict(engine) for engine in engines)
        return any(not reason or reason.is_confound for reason in reasons)

    def ranks(self, engines: Iterable[str]) -> bool:
        return any(not self.no_verdict(engine) for engine in engines)

    def pair_result(self, engine: str, other: str, tries: int = 1) -> PairResult:
        results = [figure.pair_result(engine, other, tries) for figure in self.figures]
        settled = {result.standing for result in results} - {"open"}
        unsettled = [result for result in results if result.standing == "open"]
        if unsettled:
            return max(
                unsettled, key=lambda result: (bool(result.no_verdict), result.more_boots or 0)
            )
        return results[0] if len(settled) == 1 else PairResult("split")

    def may_lead(self, engine: str, other: str) -> bool:
        return any(figure.may_lead(engine, other) for figure in self.figures)

    def beats(self, engine: str, other: str) -> bool:
        return engine != other and self.pair_result(engine, other).standing == "ahead"

    def leaders(self, engines: Sequence[str]) -> list[str]:
        """Ahead of some and behind none: to be too unsteady to lose is no lead."""
        unbeaten = [e for e in engines if not any(self.beats(other, e) for other in engines)]
        return [one for one in unbeaten if any(self.beats(one, other) for other in engines)]


def rank_metrics(findings: Findings, chosen: Iterable[Metric]) -> list[MetricRanking]:
    """One for each metric. A second figure joins its first, at the earlier place of the two."""
    chosen = list(chosen)
    firsts = {metrics.second_of(metric): metric for metric in chosen}
    result = []
    for found in findings.of(list(dict.fromkeys(firsts.get(one.name, one) for one in chosen))):
        second = findings.known([metrics.second_of(found.metric)])
        pair = [found, *(one for one in second if any(side.n for side in one.summaries))]
        result.append(MetricRanking(*(RankedMetric(one, findings.margins) for one in pair)))
    return result


def _boots_to_tie(each: Comparison, to_spare: float) -> int | None:
    ours, theirs = each.engine.estimate, each.baseline.estimate
    if not ours or not theirs or each.metric.is_exact:
        return None
    return more_boots(ours, theirs._replace(mean=ours.mean), to_spare)


def _bears(lead: Comparison, tries: int) -> bool:
    """Whether the verdict stands when the interval is widened by Bonferroni's correction."""
    if tries == 1 or lead.metric.is_exact or not lead.interval or not lead.difference:
        return True
    freedom = min(lead.engine.n, lead.baseline.n) - 1
    wider = t_quantile(freedom, 1 - tail() / tries) / t_quantile(freedom)
    reach = abs(lead.difference) - min(map(abs, lead.interval))
    if wider * reach >= abs(lead.difference):
        return False
    # Drift and skew get as many chances as noise, so the lead must clear them by that much more.
    added = math.copysign((wider - 1) * reach, lead.difference)
    return not why_no_verdict(lead.metric, lead.engine, lead.baseline, limit=added)
