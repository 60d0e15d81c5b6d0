"""The rounds of a card that boots several engines in turn."""

from typing import NamedTuple

from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.runs import Run
from ctbench.hostutil.text import listed


class CardRounds(NamedTuple):
    seed: int
    order: dict[int, list[str]]  # Each round's measured engines, as they booted.
    absent: list[str]  # From the last round.


def cards(runs: list[Run]) -> list[CardRounds]:
    placed = [(place, run) for run in runs if (place := run.place)]
    placed.sort(key=lambda each: (each[0], each[1].counter))
    found = []
    for seed in dict.fromkeys(place.seed for place, _ in placed):
        own = [(place.round, run) for place, run in placed if place.seed == seed]
        rounds: dict[int, dict[str, Run]] = {}
        for number, run in own:
            if not run.is_setup:
                rounds.setdefault(number, {})[run.engine] = run
        last = rounds[max(rounds)].values() if rounds else ()
        finished = {run.engine for run in last if run.status != "interrupted"}
        # The card skips an engine that it has given up on, and that has its own warning.
        latest = {run.engine: run for _, run in own}
        # The host leaves an engine out of later rounds on purpose.
        due = [engine for engine, run in latest.items() if not (_given_up(run) or run.host_round)]
        absent = [engine for engine in due if engine not in finished] if rounds else []
        found.append(CardRounds(seed, {n: list(engines) for n, engines in rounds.items()}, absent))
    return found


def card_names(runs: list[Run]) -> dict[int, str]:
    """By seed. A plan may fix the seed, so a card's first boot tells it from another."""
    placed = sorted((place, run.name) for run in runs if (place := run.place))
    return {place.seed: name for place, name in reversed(placed)}


def notices(runs: list[Run]) -> list[Notice]:
    return [
        Notice(
            f"The last round ({max(card.order)}) is incomplete: {listed(card.absent)} did not "
            "finish it, so drift does not affect all engines equally",
            remedy="Unless the card is done, boot it again.",
        )
        for card in cards(runs)
        if card.absent
    ]


def _given_up(run: Run) -> bool:
    return run.root_failed or (run.is_setup and run.status == "failed")
