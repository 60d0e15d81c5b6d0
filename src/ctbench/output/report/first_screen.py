"""Lays out the scoreboard: which columns come first, and where each bar and limit lies."""

from dataclasses import dataclass

from ctbench.analysis.ranking.choice import Choice
from ctbench.output.answer.candidates import Candidates, candidates
from ctbench.output.answer.explanation import explanation
from ctbench.output.answer.next_step import NextCommand, next_step
from ctbench.output.answer.scoreboard import Scoreboard, ScoreColumn, scoreboard

_MOST_COLUMNS = 8  # Each bar then still has 100 px of a 1280 px screen.
_MOST_TABLES = 4
# A limit that lies further out than this many times the longest bar would shrink them all.
_FURTHEST_LIMIT = 2.5


@dataclass(frozen=True)
class Axis:
    """Places a total along a bar's track, in percent of its width. Zero is always on it."""

    low: float
    high: float

    def __call__(self, value: float) -> float:
        return round(min(100, max(0, 100 * (value - self.low) / ((self.high - self.low) or 1))), 2)

    def span(self, one: float, other: float) -> str:
        left, right = sorted((self(one), self(other)))
        return f"left: {left}%; width: {right - left:.2f}%"


@dataclass(frozen=True)
class Screen:
    board: Scoreboard
    tables: list[list[tuple[ScoreColumn, Axis]]]  # All but the first are folded away.
    candidates: Candidates | None  # With a device, these come first and the scoreboard below.
    reasons: list[str]
    next_step: NextCommand | None
    has_limits: bool


def laid_out(choice: Choice) -> Screen:
    board = scoreboard(choice)
    tables: list[list[tuple[ScoreColumn, Axis]]] = [[]]
    for ranking in choice.ranked:
        # Two figures of one thing stand side by side, on one scale.
        pair = [column for column in board.columns if column.ranking is ranking]
        if len(tables[-1]) + len(pair) > _MOST_COLUMNS:
            tables.append([])
        tables[-1] += [(column, _axis(pair)) for column in pair]

    has_limits = any(score.limits for one in board.columns for score in one.scores.values())
    first = candidates(choice) if choice.device else None
    reasons = explanation(choice, first.metrics if first else ())
    return Screen(board, tables[:_MOST_TABLES], first, reasons, next_step(choice), has_limits)


def _axis(columns: list[ScoreColumn]) -> Axis:
    scores = [score for column in columns for score in column.scores.values()]
    marks = [0, *(score.value for score in scores if score.value is not None)]
    reach = _FURTHEST_LIMIT * max(map(abs, marks))
    marks += [limit for score in scores for limit in score.limits if abs(limit) <= reach]
    return Axis(1.04 * min(marks), 1.04 * max(marks))
