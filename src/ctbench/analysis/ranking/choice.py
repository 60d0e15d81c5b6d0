"""Which engines fit a budget, and which of those is best. docs/method.md has the reasoning."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ctbench.analysis.budget.budget_file import Budget, Condition, Limit
from ctbench.analysis.budget.check import check
from ctbench.analysis.budget.device import DeviceSpec
from ctbench.analysis.budget.outcome import Outcome
from ctbench.analysis.compare.findings import Findings
from ctbench.analysis.model import metrics
from ctbench.analysis.model.evidence import Metric
from ctbench.analysis.ranking import dominance, shippable
from ctbench.analysis.ranking.dominance import Loss
from ctbench.analysis.ranking.fitting import (
    BudgetFit,
    Cause,
    budget_fit,
    unranked,
    with_second_figures,
)
from ctbench.analysis.ranking.metric_ranking import MetricRanking, rank_metrics
from ctbench.formats.errors import InputError
from ctbench.hostutil.units import Amount


@dataclass(frozen=True)
class Choice:
    findings: Findings
    baseline: str | None  # None if the results have none, and the findings' is just an engine.
    outcomes: list[Outcome]
    rankings: list[MetricRanking]  # All that may decide, whether they have verdicts or not.
    order: list[MetricRanking]  # The budget's order of preference.
    basis: list[MetricRanking]  # What the best are found by: that order, or else all that count.
    engines: dict[str, BudgetFit]
    losses: dict[str, Loss]  # Of those that fit, and of undecided ones.
    rivals: list[str]  # Undecided and not beaten, so each may yet be the best.
    budget: Budget | None = None
    unmeasured: InputError | None = None  # The budget prefers a metric that the results lack.

    @property
    def device(self) -> DeviceSpec | None:
        return self.budget.device if self.budget else None

    def having(self, status: str) -> list[str]:
        return [engine for engine, own in self.engines.items() if own.status == status]

    @property
    def fit(self) -> list[str]:
        return self.having("fits")

    @property
    def unbeaten(self) -> list[str]:
        return [engine for engine in self.fit if engine not in self.losses]

    @property
    def best(self) -> list[str]:
        """Nobody is best because the others are undecided."""
        return [] if self.rivals or self.unmeasured else self.unbeaten

    @property
    def ranked(self) -> list[MetricRanking]:
        return [ranking for ranking in self.rankings if ranking.ranks(self.present)]

    @property
    def present(self) -> list[str]:
        """A budget may name an engine that has no results."""
        return [engine for engine in self.engines if engine in self.findings.evidence.engines]


def choose(
    findings: Findings,
    outcomes: Sequence[Outcome] = (),
    budget: Budget | None = None,
    *,
    has_baseline: bool = True,
) -> Choice:
    baseline = findings.baseline if has_baseline else None
    present = [
        e for e in findings.engines if e != baseline and not findings.evidence.is_baseline(e)
    ]
    preferred, unmeasured = _preferred(findings, budget)
    limited = findings.known(o.metric for o in outcomes if "*" not in o.limit.metric)
    every = rank_metrics(findings, [*preferred, *(f.metric for f in limited), *findings.deciding])
    order = [one for one in every if any(figure.metric in preferred for figure in one.figures)]
    basis = order or [ranking for ranking in every if ranking.counts(present)]

    gaps = _gaps(findings, baseline, basis or every) if present else []
    seconded = _by_second_figures(findings, baseline, outcomes)
    # Where limits vouch for an engine, it needs a value only in what is preferred above all.
    needed = [c for c in order[:1] if c.ranks(present)] if outcomes else order[:1] or basis or every
    engines, device = {}, budget.device if budget else None
    absent = (o.engine for o in outcomes if o.engine not in findings.engines)
    for engine in dict.fromkeys([*present, *absent]):
        own, lacks = ([o for o in some if o.engine == engine] for some in (outcomes, gaps))
        if unfit := shippable.ruled_out(findings.evidence, engine, device):
            its = unfit
        elif outcomes and not own:
            its = BudgetFit("undecided", ["the budget has no limit for it"], is_candidate=False)
        else:
            its = _fitting(findings, engine, own, lacks, needed)
        if its.status == "fits" and engine not in present:
            why = "it has no results"
            its = BudgetFit("undecided", [why], causes=[Cause(why, needs="measuring")])
        elif its.status == "fits":
            its = with_second_figures(findings, its, [o for o in seconded if o.engine == engine])
        engines[engine] = shippable.with_updates(findings.evidence, engine, device, its)

    fit = [engine for engine, its in engines.items() if its.status == "fits"]
    undecided = [e for e, its in engines.items() if its.status == "undecided" and its.is_candidate]
    rank = dominance.by_preference if order else dominance.by_dominance
    losses = {} if unmeasured else rank(fit, [e for e in undecided if e in present], basis)
    return Choice(
        findings,
        baseline,
        list(outcomes),
        every,
        order,
        basis,
        engines,
        losses,
        rivals=[engine for engine in undecided if engine not in losses],
        budget=budget,
        unmeasured=unmeasured,
    )


def _fitting(
    findings: Findings,
    engine: str,
    own: list[Outcome],
    gaps: list[Outcome],
    needed: list[MetricRanking],
) -> BudgetFit:
    allowed = {status for outcome in own for status in outcome.limit.allow}
    musts = [figure.metric.name for one in needed for figure in one.figures]
    problems = [
        gap
        for gap in gaps
        if gap.status not in allowed and (gap.status == "failed" or gap.metric in musts)
    ]
    return budget_fit(findings, [*own, *problems]) if own or problems else unranked(engine, needed)


def _preferred(findings: Findings, budget: Budget | None) -> tuple[list[Metric], InputError | None]:
    """The error is kept and not raised: a gate still has its outcomes, though nobody is best."""
    if not budget:
        return [], None
    try:
        return metrics.named(findings.metrics, budget.prefer), None
    except InputError as error:
        return [], InputError(error.cause, error.remedy, budget.path, budget.prefer_line)


def _gaps(findings: Findings, baseline: str | None, basis: list[MetricRanking]) -> list[Outcome]:
    """What failed or is missing in these: all that a gate would hold against a boundless limit."""
    names = [figure.metric.name for ranking in basis for figure in ranking.figures]
    outcomes = _checked(findings, baseline, [Limit(n, "max", Amount(math.inf)) for n in names])
    return [o for o in outcomes if o.status in ("failed", "missing") and o.metric in names]


def _by_second_figures(
    findings: Findings, baseline: str | None, outcomes: Sequence[Outcome]
) -> list[Outcome]:
    """How the limits would fare on the second figure of what they limit."""
    known = findings.evidence.metrics
    limits = dict.fromkeys(
        replace(outcome.limit, metric=second)
        for outcome in outcomes
        if outcome.metric in known and outcome.limit.rule != "max_regression"
        if (second := metrics.second_of(known[outcome.metric])) in known
    )
    return _checked(findings, baseline, list(limits))


def _checked(findings: Findings, baseline: str | None, limits: list[Condition]) -> list[Outcome]:
    return check(findings, Budget(Path(), None, limits), baseline=baseline) if limits else []
