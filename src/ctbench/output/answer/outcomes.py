"""A check's outcomes in words."""

from collections import Counter

from ctbench.analysis.budget.outcome import Outcome
from ctbench.hostutil.text import counted


def conclusion(outcomes: list[Outcome]) -> str:
    tally = Counter(outcome.label for outcome in outcomes if outcome.status != "holds")
    held = f"{len(outcomes) - tally.total()} of {counted(len(outcomes), 'limit')} held"
    rest = "".join(f"; {count} {label}" for label, count in tally.items())
    return f"{'Passed' if all(outcome.passes for outcome in outcomes) else 'Failed'}: {held}{rest}."


def name_of(outcome: Outcome) -> str:
    return f"{outcome.metric}: {limit_words(outcome)}"


def limit_words(outcome: Outcome) -> str:
    return f"{outcome.limit} since {outcome.release}" if outcome.release else str(outcome.limit)


def detail_of(outcome: Outcome) -> str:
    return outcome.words if outcome.value is None else f"{outcome.measured}: {outcome.words}"
