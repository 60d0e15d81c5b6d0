"""A table of text that belongs to no format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Cell(NamedTuple):
    text: str
    tone: str = ""  # A verdict or an outcome, which gives it a mark and a colour.
    note: str = ""  # Small print below it, or in brackets after it.
    leads: bool = False  # The best of its column.

    def __str__(self) -> str:
        return f"{self.text} ({self.note})" if self.note else self.text


Row = Sequence[str | Cell]


@dataclass(frozen=True)
class Table:
    """In the report, a first cell that names an engine gets that engine's colour."""

    header: Sequence[str]
    rows: Sequence[Row]
    figures: Sequence[int] = ()  # The columns that hold numbers.
    style: str = ""  # A class of the report's page.css.


@dataclass(frozen=True, kw_only=True)
class EngineTable(Table):
    """One that stands by itself, with a row for each engine."""

    title: str
    notes: Sequence[str] = ()
    alarms: Sequence[str] = ()  # These stand above the table.
    style: str = "matrix"

    def as_lines(self) -> list[str]:
        """For what has no place for a second table."""
        lines = []
        for engine, *cells in self.rows:
            pairs = zip(self.header[1:], cells, strict=True)
            figures = "; ".join(f"{heading}: {cell}" for heading, cell in pairs)
            lines.append(f"{self.title}, {engine}. {figures}.")
        return [*self.alarms, *lines, *self.notes]
