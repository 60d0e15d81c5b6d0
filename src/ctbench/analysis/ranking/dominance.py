"""Which engine is beaten by which. docs/method.md has the reasoning."""

from collections.abc import Sequence
from typing import NamedTuple

from ctbench.analysis.ranking.metric_ranking import MetricRanking


class Loss(NamedTuple):
    to: str
    rankings: tuple[MetricRanking, ...]  # Where it is behind.


def tries_at(place: int, order: Sequence[MetricRanking]) -> int:
    """Each tie-breaker is one more chance for noise to name a winner, so they share theirs."""
    return len(order) if place else 1


def by_preference(
    fit: list[str], undecided: list[str], order: list[MetricRanking]
) -> dict[str, Loss]:
    """A later metric decides only between engines that tie in all before it.

    Here and below, an undecided engine can be beaten, but it beats nobody.
    """
    losses: dict[str, Loss] = {}
    tied = [(one, other) for one in fit for other in (*fit, *undecided) if one != other]
    for place, ranking in enumerate(order):
        results = {pair: ranking.pair_result(*pair, tries_at(place, order)) for pair in tied}
        leads = [pair for pair, result in results.items() if result.standing == "ahead"]
        beaten = {loser for _, loser in leads}
        for winner, loser in sorted(leads, key=lambda pair: pair[0] in beaten):
            losses.setdefault(loser, Loss(winner, (ranking,)))
        tied = [
            pair for pair, result in results.items() if result.is_tie and beaten.isdisjoint(pair)
        ]
    return losses


def by_dominance(
    fit: list[str], undecided: list[str], basis: list[MetricRanking]
) -> dict[str, Loss]:
    """An engine is beaten if it is behind another in one metric, and ahead of it in none."""
    wins = {
        (one, other): where
        for one in fit
        for other in (*fit, *undecided)
        if one != other and (where := _dominates(one, other, basis))
    }
    # Ties within a margin do not chain, so wins can form a ring. Nobody in a ring has lost by it.
    reached = _closure(set(wins))
    wins = {pair: where for pair, where in wins.items() if pair[::-1] not in reached}
    beaten = {loser for _, loser in wins}
    losses: dict[str, Loss] = {}
    for winner, loser in sorted(wins, key=lambda pair: (pair[0] in beaten, -len(wins[pair]))):
        losses.setdefault(loser, Loss(winner, wins[winner, loser]))
    return losses


def _dominates(one: str, other: str, basis: list[MetricRanking]) -> tuple[MetricRanking, ...]:
    if any(ranking.may_lead(other, one) for ranking in basis):
        return ()
    # Each metric is one more chance for noise to show a lead.
    return tuple(c for c in basis if c.pair_result(one, other, len(basis)).standing == "ahead")


def _closure(pairs: set[tuple[str, str]]) -> set[tuple[str, str]]:
    for between in {winner for winner, _ in pairs}:
        above = [winner for winner, loser in pairs if loser == between]
        below = [loser for winner, loser in pairs if winner == between]
        pairs |= {(winner, loser) for winner in above for loser in below}
    return pairs
