"""Whether one engine fits, why not, and how many more boots would tell."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from ctbench.analysis.budget import cuts, device
from ctbench.analysis.budget.budget_file import Requirement
from ctbench.analysis.budget.outcome import Outcome, threshold
from ctbench.analysis.compare.findings import Findings
from ctbench.analysis.model import metrics
from ctbench.analysis.model.reasons import NoVerdict
from ctbench.analysis.ranking.metric_ranking import MetricRanking
from ctbench.analysis.stats import statistics
from ctbench.analysis.stats.no_verdict import interval_of, why_no_verdict
from ctbench.analysis.stats.statistics import MeanEstimate
from ctbench.analysis.stats.summary import Summary
from ctbench.hostutil.text import clauses, counted

_ENOUGH_BOOTS = 3
_TITLES = device.TITLES | device.FAILURE_TITLES
_TITLES |= {name: title for name, (title, _) in cuts.SHARES.items()}


class Cause(NamedTuple):
    """Why an engine does not fit. An undecided one's has no figures, so that engines share it."""

    why: str
    subject: str = ""  # The title of what it is about.
    metric: str = ""  # That of the limit, if it is about one.
    needs: Literal["", "measuring", "a board"] = ""  # What would settle it.
    says_more: bool = False  # Than a figure that is marked as beyond its limit.


@dataclass(frozen=True)
class BudgetFit:
    status: Literal["fits", "undecided", "ruled out"]
    reasons: list[str] = field(default_factory=list)  # Of one that fits: what was let pass.
    more_boots: int | None = None  # None also where no number of boots would tell.
    is_candidate: bool = True  # False where the budget is only for other engines.
    causes: list[Cause] = field(default_factory=list)  # The reasons, each taken apart.


def budget_fit(findings: Findings, outcomes: list[Outcome]) -> BudgetFit:
    """By one engine's outcomes. It fits only if every one of them would pass the gate."""
    if broken := [outcome for outcome in outcomes if outcome.status == "broken"]:
        causes = [_broken(findings, outcome) for outcome in broken]
        return BudgetFit("ruled out", _reasons(findings, broken), causes=causes)
    if doubts := [outcome for outcome in outcomes if not outcome.passes]:
        boots = [_more_boots(findings, outcome) for outcome in doubts]
        most = max(filter(None, boots)) if all(boots) else None
        causes = [_unsettled(findings, outcome) for outcome in doubts]
        return BudgetFit("undecided", _reasons(findings, doubts), most, causes=causes)
    allowed = [outcome for outcome in outcomes if outcome.status != "holds"]
    return BudgetFit("fits", [f"allowed: {reason}" for reason in _reasons(findings, allowed)])


def with_second_figures(findings: Findings, fits: BudgetFit, seconded: list[Outcome]) -> BudgetFit:
    """A limit is on the figure that it names, but to fit by one of two alone must be known."""
    broken = _reasons(findings, [outcome for outcome in seconded if outcome.status == "broken"])
    notes = [f"it fits by only one of the two figures of memory. {reason}" for reason in broken]
    return replace(fits, reasons=[*fits.reasons, *notes])


def unranked(engine: str, basis: Sequence[MetricRanking]) -> BudgetFit:
    """With no limit to meet, an engine fits if it can be set against the others."""
    titles: dict[NoVerdict, list[str]] = {}
    for ranking in basis:
        if why := ranking.own_no_verdict(engine):
            titles.setdefault(why, []).append(ranking.title)
    reasons = [
        f"{metrics.listed_titles(own, 3)}: no verdict ({why})" for why, own in titles.items()
    ]
    causes = [
        Cause(why.explained, title, needs=_needs(why))
        for why, own in titles.items()
        for title in own
    ]
    if not basis:
        reasons.append("no metric was measured")
        causes.append(Cause(reasons[-1], needs="measuring"))
    boots = _ENOUGH_BOOTS - 1 if NoVerdict.ONE_BOOT in titles else None
    return BudgetFit("undecided", reasons, boots, causes=causes) if reasons else BudgetFit("fits")


def would_tell(boots: int) -> str:
    return f"about {counted(boots, 'more boot')} would settle it"


def _reasons(findings: Findings, outcomes: list[Outcome]) -> list[str]:
    """What holds for several metrics is said once."""
    titles: dict[str, dict[str, None]] = {}
    for outcome in outcomes:
        titles.setdefault(_reason(outcome), {})[_title(findings, outcome)] = None
    return [f"{metrics.listed_titles(own, 3)}: {reason}" for reason, own in titles.items()]


def _title(findings: Findings, outcome: Outcome) -> str:
    metric = findings.evidence.metrics.get(outcome.metric)
    return metrics.title(metric) if metric else _TITLES.get(outcome.metric, outcome.metric)


def _reason(outcome: Outcome) -> str:
    if isinstance(outcome.limit, Requirement):
        return outcome.reason
    if outcome.status == "broken":
        told = outcome.reason if outcome.metric in cuts.SHARES else outcome.forecast
        return f"{told or outcome.room} ({outcome.limit})"
    if outcome.forecast:
        return clauses(outcome.forecast, outcome.reason)
    if outcome.status == "missing" and outcome.metric in device.TITLES and outcome.value:
        return f"{outcome.measured} against {outcome.limit}; {outcome.reason}"
    if outcome.status == "inconclusive" and outcome.interval and not outcome.is_emulated:
        return f"{outcome.measured} against {outcome.limit}; {outcome.reason}"
    return outcome.reason


def _broken(findings: Findings, outcome: Outcome) -> Cause:
    says_more = bool(outcome.forecast) and outcome.metric != device.WEAR
    return Cause(_reason(outcome), _title(findings, outcome), outcome.metric, says_more=says_more)


def _unsettled(findings: Findings, outcome: Outcome) -> Cause:
    why, doubt = outcome.reason, outcome.no_verdict if outcome.status == "inconclusive" else None
    if doubt and why.startswith(doubt.with_remedy):
        why = doubt.explained
    # A doubt with words of its own, such as a limit in the wrong unit, also has its own remedy.
    is_settled_by_measuring = outcome.is_measurable and (doubt is None or why != outcome.reason)
    needs = _needs(doubt) if is_settled_by_measuring else ""
    return Cause(why, _title(findings, outcome), outcome.metric, needs)


def _needs(why: NoVerdict | None) -> Literal["", "measuring", "a board"]:
    if why is NoVerdict.EMULATED:
        return "a board"
    more_of_the_same = (None, NoVerdict.NO_DATA, NoVerdict.ONE_BOOT)
    return "measuring" if why in more_of_the_same or (why and why.is_confound) else ""


def _more_boots(findings: Findings, outcome: Outcome) -> int | None:
    """Until the interval leaves out the limit, if means and spreads stay as they are."""
    found = findings.by_metric.get(outcome.metric)
    if not found or outcome.status != "inconclusive" or outcome.limit.rule == "max_regression":
        return None
    if outcome.no_verdict is NoVerdict.ONE_BOOT:
        return _ENOUGH_BOOTS - 1
    if outcome.no_verdict not in (None, NoVerdict.SKEW) or found.metric.is_exact:
        return None
    own = next(side for side in found.summaries if side.engine == outcome.engine)
    against = (one.baseline for one in found.comparisons if one.engine is own)
    other = next(against, None) if outcome.limit.rule == "max_overhead" else None
    limit, have = threshold(outcome, found.metric, other), min(own.n, (other or own).n)
    for more in range(1, statistics.MOST_BOOTS + 1) if outcome.interval else ():
        ours, theirs = _with_boots(own, have + more), other and _with_boots(other, have + more)
        interval = interval_of(found.metric, ours, theirs)
        is_clear = interval and not interval.low <= limit <= interval.high
        if is_clear and not why_no_verdict(found.metric, ours, theirs, limit=limit):
            return more
    return None


def _with_boots(side: Summary, n: int) -> Summary:
    """As if it had at least that many, with the same mean and spread, and in no order."""
    seen, steps = MeanEstimate.of(side.units), MeanEstimate.of(range(max(n, side.n)))
    scale = (seen.variance / steps.variance) ** 0.5
    units = [seen.mean + scale * (step - steps.mean) for step in range(steps.n)]
    return replace(side, units=units, estimate=MeanEstimate.of(units), places=())
