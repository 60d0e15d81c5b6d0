"""Which engines need more boots before the answer is settled. See docs/method.md.

Each look at the results is one more chance for noise to name a winner. So a look may drop an
engine or end the measurement only by 99 % intervals, each of which errs 0.5 % of the time in one
direction. Five such looks and the final answer's 2.5 % make at most 5 % for each comparison.
"""

from collections.abc import Callable, Mapping
from itertools import combinations

from ctbench.analysis.budget import device, measurements
from ctbench.analysis.budget.outcome import Outcome
from ctbench.analysis.model.reasons import NoVerdict
from ctbench.analysis.ranking import dominance
from ctbench.analysis.ranking.choice import Choice
from ctbench.analysis.ranking.metric_ranking import MetricRanking, PairResult
from ctbench.analysis.stats import statistics

# The boots after which the results are looked at. One boot has no interval, and so costs no error.
LOOKS = (1, 2, 3, 4, 6, 8)
MOST_BOOTS = 10
FEWEST_BOOTS = 2  # For an engine that no exact figure rules out.

_BASELINE_BOOTS = 3  # Enough for the report, unless a limit is on the overhead.
_CONFIDENCE = 0.99
_EXACT = (device.FLASH, device.DATA)


def look(judge: Callable[[], Choice]) -> Choice:
    """The choice as far as it is sure enough to act on. What it says, `choose` says too."""
    with statistics.at_confidence(_CONFIDENCE):
        return judge()


def next_boots(choice: Choice, boots: Mapping[str, int], most: int) -> dict[str, int]:
    """The engines that go on, with the boots that each must have at the next look.

    It keeps no state, so an engine comes back if what it lost to is ruled out later.
    """
    with statistics.at_confidence(_CONFIDENCE):
        going_on = [one for one in _unsettled(choice, boots) if boots.get(one, most) < most]
    if not going_on:
        return {}
    fewest = min(boots[engine] for engine in going_on)
    wanted = min([most, *(count for count in LOOKS if count > fewest)])
    counts = dict.fromkeys(going_on, wanted)
    is_needed = any(outcome.limit.rule == "max_overhead" for outcome in choice.outcomes)
    for engine in boots:
        if engine == choice.baseline or choice.findings.evidence.is_baseline(engine):
            counts[engine] = wanted if is_needed else min(wanted, _BASELINE_BOOTS)
    return {engine: count for engine, count in counts.items() if boots[engine] < count}


def candidates(choice: Choice) -> list[str]:
    return [
        engine
        for engine in choice.present
        if choice.engines[engine].is_candidate and choice.engines[engine].status != "ruled out"
    ]


def _unsettled(choice: Choice, boots: Mapping[str, int]) -> list[str]:
    left = [engine for engine in candidates(choice) if not _is_beaten(choice, engine)]
    unsettled = {engine for engine in candidates(choice) if boots.get(engine, 0) < FEWEST_BOOTS}
    unsettled |= {o.engine for o in choice.outcomes if o.engine in left and _is_close(choice, o)}
    for pair in combinations(left, 2):
        if _is_undecided(choice, *pair):
            unsettled.update(pair)
    return sorted(unsettled)


def _is_beaten(choice: Choice, engine: str) -> bool:
    """With no order of preference, a lead in any one metric would save it."""
    if not (loss := choice.losses.get(engine)):
        return False
    return bool(choice.order) or not any(_could_lead(one, engine, loss.to) for one in choice.basis)


def _could_lead(ranking: MetricRanking, engine: str, other: str) -> bool:
    return _is_open(ranking.pair_result(engine, other)) and any(
        -figure.metric.sign * end > figure.margin
        for figure in ranking.figures
        for end in figure.between(engine, other).interval or ()
    )


def _is_close(choice: Choice, outcome: Outcome) -> bool:
    """Whether more boots could tell on which side of its limit a figure lies."""
    metric = choice.findings.evidence.metrics.get(outcome.metric)
    is_exact = metric.is_exact if metric else outcome.metric in _EXACT
    if is_exact or outcome.passes or measurements.is_about_cuts(outcome.limit):
        return False
    return outcome.status == "inconclusive" and _boots_mend(outcome.no_verdict)


def _is_undecided(choice: Choice, one: str, other: str) -> bool:
    if choice.order:
        for place, ranking in enumerate(choice.order):
            result = ranking.pair_result(one, other, dominance.tries_at(place, choice.order))
            if not result.is_tie:
                return _is_open(result) and not ranking.metric.is_exact
        return False
    sampled = [ranking for ranking in choice.basis if not ranking.metric.is_exact]
    standings = {ranking.pair_result(one, other).standing for ranking in choice.basis}
    is_trade_off = {"ahead", "behind"} <= standings
    return not is_trade_off and any(_is_open(each.pair_result(one, other)) for each in sampled)


def _is_open(result: PairResult) -> bool:
    return result.standing == "open" and _boots_mend(result.no_verdict)


def _boots_mend(why: NoVerdict | None) -> bool:
    return why is None or why is NoVerdict.ONE_BOOT or why.is_confound
