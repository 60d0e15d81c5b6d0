"""The one table of the first screen: each engine against the budget's questions."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from ctbench.analysis.ranking.choice import Choice
from ctbench.hostutil.display import NOTHING
from ctbench.output.answer.questions import QUESTIONS
from ctbench.output.answer.scoreboard import scoreboard
from ctbench.output.answer.sentences import EngineStatus
from ctbench.output.tables.table import Cell, Table

MARKS = {"holds": "✓", "broken": "✕", "inconclusive": "?"}

_MEANINGS = {
    "✓": "✓ holds",
    "✕": "✕ breaks the limit",
    "?": "? is not settled",
    "≥": "≥ is at least",
    "≤": "≤ is at most",
    "~": "~ is about",
    NOTHING: f"{NOTHING} was not measured",
    "(": "the overhead is in brackets",
}


@dataclass(frozen=True)
class QuestionColumn:
    title: str
    unit: str
    bound: str  # The budget's limit; empty if it has none.
    metrics: Collection[str]  # Those whose limits its cells are marked by.
    cells: dict[str, Cell]  # By engine. A tone is a key of MARKS, or empty.
    is_question: bool = False

    def marked(self, engine: str) -> str:
        cell = self.cells[engine]
        return f"{cell.text} {MARKS.get(cell.tone, '')}".rstrip()


@dataclass(frozen=True)
class Candidates:
    rows: dict[str, EngineStatus | None]  # The best first, below the baseline.
    columns: list[QuestionColumn]  # The most important first.

    @property
    def metrics(self) -> list[str]:
        """Those whose limits are marked in it."""
        return [name for column in self.columns for name in column.metrics]

    @property
    def key(self) -> str:
        shown = "".join(column.marked(engine) for column in self.columns for engine in self.rows)
        said = ", ".join(meaning for sign, meaning in _MEANINGS.items() if sign in shown)
        return f"{said[:1].upper()}{said[1:]}." if said else ""

    def outcome(self, engine: str) -> str:
        status = self.rows[engine]
        if not status:
            return "reference"
        return "a leader" if status.word.startswith("leads in") else status.word

    def as_table(self) -> Table:
        """For a format that has room for each heading on one line."""
        header = ["Engine", "Outcome"]
        for column in self.columns:
            about = ", ".join(filter(None, (column.unit, column.bound)))
            header.append(f"{column.title} ({about})" if about else column.title)
        rows = [
            [engine, self.outcome(engine), *(column.marked(engine) for column in self.columns)]
            for engine in self.rows
        ]
        return Table(header, rows, range(2, len(header)))


def candidates(choice: Choice) -> Candidates:
    board = scoreboard(choice)
    rows = board.rows
    if choice.baseline and choice.device:
        rows = {choice.baseline: None} | rows
    columns = list(_of_questions(choice, rows))
    for one in board.columns:
        name = one.metric.name
        # Beside a device's questions, a metric is shown only if the budget names it.
        if choice.device and not one.limits and one.ranking not in choice.order:
            continue
        cells = {
            engine: Cell(score.amounts, _tone(choice, engine, [name]))
            for engine, score in one.scores.items()
        }
        bound = "; ".join(limit.removesuffix(f" {one.unit}") for limit in one.limits)
        columns.append(QuestionColumn(one.title, one.about, bound, [name], cells))
    return Candidates(rows, columns)


def _of_questions(choice: Choice, engines: Collection[str]) -> Iterator[QuestionColumn]:
    for question in QUESTIONS:
        figures = {engine: question.figure(choice, engine) for engine in engines}
        is_asked = any(outcome.metric in question.limits for outcome in choice.outcomes)
        if is_asked or any(figures.values()):
            cells = {
                engine: Cell(figure or NOTHING, _tone(choice, engine, question.limits))
                for engine, figure in figures.items()
            }
            bound = question.bound(choice)
            yield QuestionColumn(question.title, question.unit, bound, question.limits, cells, True)


def _tone(choice: Choice, engine: str, metrics: Collection[str]) -> str:
    statuses = {o.status for o in choice.outcomes if o.engine == engine and o.metric in metrics}
    if "broken" in statuses:
        return "broken"
    if not statuses:
        return ""
    return "holds" if statuses == {"holds"} else "inconclusive"
