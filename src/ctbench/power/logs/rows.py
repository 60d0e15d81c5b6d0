"""Turns a log's text into numbers: by NumPy where it is clean, and cell by cell where not."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ctbench.formats.errors import InputError
from ctbench.hostutil import numbers
from ctbench.hostutil.dates import Clock, iso_seconds
from ctbench.hostutil.text import quoted
from ctbench.power.logs.columns import Column, parse_unit
from ctbench.power.logs.date_column import Dates, place_of_dates
from ctbench.power.logs.header import LogLayout, split
from ctbench.power.trace import Floats

_LOST = re.compile(r"[+-]?(inf|infinity|nan)\b|#N/A|#[A-Z/0]+[!?]", re.I)
_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3]):\d\d\b.*")
_FRACTION = re.compile(r"0([.,]\d+)?")
_DURATION = re.compile(r"elapsed|run|up|duration|rel", re.I)
_DAY_S = 86_400
_COMPACT_DATE = re.compile(r"(20\d\d[01]\d[0-3]\d)[_-]?([0-2]\d[0-5]\d[0-5]\d(?:\.\d+)?)")


class RowBlock(NamedTuple):
    """For each used column its values, NaN where there is none, and the line of each row."""

    lines: Sequence[int]
    columns: list[Floats]
    days: Floats | None = None  # Since the first, where dates stand beside the time of day.


class RowReader:
    """Reads a log block by block. The first is read cell by cell, to learn how it is written."""

    def __init__(
        self, layout: LogLayout, decimal: str | None, date_order: str | None = None
    ) -> None:
        self._layout = layout
        self._mark = numbers.MARKS.get(decimal or "")
        self._width, self._clock = 0, Clock(date_order)
        self._dates, self._has_sought_dates = Dates(date_order), False
        self.place_of_dates: int | None = None
        self.has_clock_times = False
        self.printed_steps = dict.fromkeys(layout.factors, math.inf)
        self.torn_line: int | None = None

    def read(self, text: str, first_line: int) -> RowBlock:
        block = self._read_clean(text, first_line)
        if not block and self._layout.delimiter == " ":
            singly_spaced = "\n".join(" ".join(line.split()) for line in text.split("\n"))
            block = self._read_clean(singly_spaced, first_line)
        return block or self._read_by_cell(text, first_line)

    def _read_clean(self, text: str, first_line: int) -> RowBlock | None:
        layout, count = self._layout, text.count("\n")
        delimiters = count * (self._width - 1)
        if not self._width or not count or text.count(layout.delimiter) != delimiters:
            return None
        # Between semicolons, the first number that is not whole must be looked at for its mark.
        if "." in text and (self._mark == "," or (layout.delimiter == ";" and not self._mark)):
            return None
        if self._mark == "," != layout.delimiter:
            text = text.replace(",", ".")
        places = [column.place for column in layout.used]
        converters: dict[int | str, Callable[[str], float]] = {}
        if self.has_clock_times:
            converters[places[0]] = iso_seconds
        if self.place_of_dates is not None:
            places.append(self.place_of_dates)
            # A new date is read cell by cell.
            converters[places[-1]] = lambda cell: self._dates.known[cell.strip()]
        try:
            table = np.loadtxt(
                text.split("\n"),
                comments=None,
                delimiter=layout.delimiter,
                quotechar='"',
                usecols=places,
                converters=converters or None,
                ndmin=2,
            )
        except ValueError:
            return None
        lines = range(first_line, first_line + count)
        columns = [*table.T]
        days = None if self.place_of_dates is None else columns.pop()
        return RowBlock(lines, columns, days) if len(table) == count else None

    def _read_by_cell(self, text: str, first_line: int) -> RowBlock:
        rows = dict(self._cells(text, first_line))
        self._mark = self._mark or self._proven_mark(rows.values())
        if time := self._layout.time:
            self._clock.learn(cells[time.place] for cells in rows.values())
        values = np.empty((len(self._layout.used), len(rows)))
        for index, (line, cells) in enumerate(rows.items()):
            for place, column in enumerate(self._layout.used):
                values[place, index] = self._value(cells[column.place], column, line)
        return RowBlock(list(rows), list(values), self._days(rows))

    def _days(self, rows: dict[int, list[str]]) -> Floats | None:
        time = self._layout.time
        if not time or _DURATION.match(time.title):
            return None
        if not self._has_sought_dates and (timed := [r for r in rows.values() if r[time.place]]):
            self._has_sought_dates = True
            if (_FRACTION if time.scale == _DAY_S else _TIME_OF_DAY).fullmatch(
                timed[0][time.place]
            ):
                self.place_of_dates = place_of_dates(self._layout.titles, timed[0], time.place)
        if (place := self.place_of_dates) is None:
            return None
        return np.array(
            [self._dates.day(r[place], line) if r[time.place] else 0 for line, r in rows.items()],
            float,
        )

    def _proven_mark(self, rows: Iterable[list[str]]) -> str | None:
        """By every column of numbers. Whole numbers prove nothing, so a later block may."""
        read = (numbers.readings(cell)[0] for row in rows for cell in row)
        telling = [each for each in read if len(each) == 1 or len(set(each.values())) > 1]
        return numbers.decimal_mark(telling, self._layout.delimiter) if telling else None

    def _cells(self, text: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
        layout = self._layout
        width = len(layout.titles)
        remark = re.compile(layout.meter.remarks)
        lines = text.split("\n")
        for line, words in enumerate(lines, first_line):
            cells = split(words, layout.delimiter)
            is_remark = remark.match(words) and not _LOST.match(words)
            if is_remark or not words.strip("\0\x1a \t") or cells == layout.titles:
                continue
            if len(cells) < width - layout.titles.count("") and line == first_line + len(lines) - 1:
                self.torn_line = line
                continue
            if any(cells[width:]):
                cause = f"the row has {len(cells)} cells, but the header has {width}"
                remedy = "Put quotes around numbers that hold a comma, or correct the row."
                raise InputError(cause, remedy, line=line)
            self._width = self._width or max(len(cells), width)
            yield line, cells + [""] * (width - len(cells))

    def _value(self, cell: str, column: Column, line: int) -> float:
        if column.quantity == "time" and not column.scale and _COMPACT_DATE.fullmatch(cell):
            cell = _COMPACT_DATE.sub(r"\1T\2", cell)  # As a number, its minutes would last 100 s.
        readings, suffix = numbers.readings(cell)
        values = {readings[self._mark]} if self._mark in readings else set(readings.values())
        if len(values) > 1:
            cause = f"{quoted(cell)} could be {min(values):g} or {max(values):.12g}"
            raise InputError(cause, "Say which with --decimal point or --decimal comma.", line=line)
        if values and (not suffix or parse_unit(suffix) == (column.quantity, column.scale)):
            self._note_digits(cell.removesuffix(suffix), column)
            return values.pop()
        if numbers.is_missing(cell) or _LOST.fullmatch(cell):
            return math.nan
        if column.quantity == "time":
            self.has_clock_times = True
            return self._clock.read(cell, line)
        cause = f"{quoted(cell)} is not a number in the unit of {quoted(column.title)}"
        remedy = "Correct it, or empty the cell to count the sample as lost."
        raise InputError(cause, remedy, line=line)

    def _note_digits(self, cell: str, column: Column) -> None:
        if column not in self.printed_steps:
            return
        digits, _, exponent = cell.strip().lower().partition("e")
        decimals = len(digits.partition(self._mark or ".")[2]) - int(exponent or 0)
        step = 10.0 ** -max(decimals, 0)
        self.printed_steps[column] = min(self.printed_steps[column], step)
