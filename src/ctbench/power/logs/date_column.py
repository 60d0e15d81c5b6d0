"""A log's column of dates, where it stands beside one with the time of day."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from ctbench.formats.errors import InputError
from ctbench.hostutil.dates import ORDERS, parse
from ctbench.hostutil.text import quoted

_TITLE = re.compile(r"\b(date|day|datum|fecha)\b", re.I)
_NUMERIC = re.compile(r"\d{1,4}([./-])\d\d?\1\d{1,4}\.?")
_SERIAL = re.compile(r"\d{1,5}")  # A spreadsheet's count of days, or the log's own.
_CLOCK = re.compile(r"[ T,]+\d\d?:\d\d.*")
_FIRST_SERIAL = date(1899, 12, 30)


def place_of_dates(titles: Sequence[str], cells: Sequence[str], time: int) -> int | None:
    """By a row's `cells` too, since a title may be in any language."""
    others = [place for place in range(len(titles)) if place != time]
    titled = (p for p in others if _TITLE.search(titles[p].replace("_", " ")))
    written = (p for p in others if _NUMERIC.fullmatch(cells[p]))
    return next((p for p in (*titled, *written) if _readings(cells[p], ORDERS)), None)


class Dates:
    """Counts days from the log's first date, so one date needs no order of day and month."""

    def __init__(self, order: str | None) -> None:
        self.known: dict[str, int] = {}
        self._orders = [order] if order else [*ORDERS]
        self._last = ""

    def day(self, cell: str, line: int) -> int:
        """An empty cell repeats the one above it."""
        cell = cell or self._last
        if cell not in self.known:
            self.known[cell] = self.known.get(self._last, 0) + self._days_since_last(cell, line)
        self._last = cell
        return self.known[cell]

    def _days_since_last(self, cell: str, line: int) -> int:
        if not (now := _readings(cell, self._orders)):
            remedy = "Write every date in one form, such as 2026-06-14."
            raise InputError(f"{quoted(cell)} is not a date", remedy, line=line)
        self._orders = list(now)
        before = _readings(self._last or cell, self._orders)
        steps = {(now[order] - before[order]).days: order for order in now}
        # From 1/2 to 2/2, the next day is meant, not the next month.
        nearest = min(steps, key=abs)
        if len(steps) > 1 and abs(nearest) > 1:
            days = " or ".join(map(str, steps))
            options = " or ".join(f"--date-order {order}" for order in steps.values())
            cause = f"{quoted(cell)} could be {days} days after {quoted(self._last)}"
            raise InputError(cause, f"Give {options}.", line=line)
        return nearest


def _readings(cell: str, orders: Sequence[str]) -> dict[str, date]:
    """The date under each order that the cell can have."""
    if _SERIAL.fullmatch(cell):
        return dict.fromkeys(orders, _FIRST_SERIAL + timedelta(int(cell)))
    day = _CLOCK.sub("", cell[:100])
    if not re.search(r"\d", day):
        return {}
    moments = {order: parse(f"{day} 00:00:00", order) for order in orders}
    return {order: moment.date() for order, moment in moments.items() if moment}
