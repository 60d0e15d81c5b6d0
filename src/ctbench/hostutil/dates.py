"""Dates and times as programs and spreadsheets write them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

import numpy as np
from dateutil import parser
from numpy.typing import NDArray

from ctbench.formats.errors import InputError
from ctbench.hostutil.text import quoted

ORDERS = ("dmy", "mdy", "ymd")

_DAY_S = 86_400
_UNIX_SECONDS = (1e9, 5e9)
_SERIAL_DAYS = (36_526, 73_051)  # A spreadsheet's numbers for the years 2000 to 2099.
_ELAPSED = re.compile(r"(\d+):(\d\d):(\d\d(?:[.,]\d+)?)")
_DATE = re.compile(r"(?<![\d:])(\d+)[./-](\d+)[./-](\d+)|^(\d{4})(\d\d)(\d\d)")
# dateutil would make up the rest of less, and take a spreadsheet's 05:23.4 for hours and minutes.
_WHOLE_TIME = re.compile(r"\d:\d\d:\d\d|\d[ T,]+\d\d?:\d\d(?![.,\d])|\dT\d{6}|:\d\d ?[AP]M", re.I)


class Clock:
    """Reads the cells of one column, which all have one order of day, month and year."""

    def __init__(self, order: str | None) -> None:
        self._orders = [order] if order else [*ORDERS]

    def learn(self, cells: Iterable[str]) -> None:
        """Rules out the orders that some cell cannot have."""
        for cell in cells:
            self._orders = [order for order in self._orders if _fits(cell, order)] or self._orders

    def read(self, cell: str, line: int) -> float:
        """Seconds from 1970 or from midnight."""
        if _ELAPSED.fullmatch(cell):
            return iso_seconds(cell)
        moments = {when: order for order in self._orders if (when := parse(cell, order))}
        if len(moments) > 1:
            dates = " or ".join(f"{moment.day} {moment:%B %Y}" for moment in moments)
            options = " or ".join(f"--date-order {order}" for order in moments.values())
            raise InputError(f"{quoted(cell)} could be {dates}", f"Give {options}.", line=line)
        if not moments:
            remedy = "Write every row as 13:45:07.25 or 2026-06-14 13:45:07.25, or give --rate."
            raise InputError(f"{quoted(cell)} is not a time", remedy, line=line)
        return _since_1970(next(iter(moments)))


def _fits(cell: str, order: str) -> bool:
    if not (date := _DATE.search(cell[:100])):
        return True
    fields = [int(field) for field in date.groups() if field]
    return fields[order.index("m")] < 13 and fields[order.index("d")] < 32


def iso_seconds(cell: str) -> float:
    """Quickly, for ISO 8601's forms alone; any other raises ValueError."""
    if clock := _ELAPSED.fullmatch(cell):  # Its hours may pass 23.
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
    return _since_1970(datetime.fromisoformat(cell if ":" in cell else ""))


def _since_1970(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def unit_of(times: NDArray[np.float64], option: str) -> float | None:
    """The seconds in a unit, where the numbers show it: Unix time, or a spreadsheet's days."""
    for unit in (1, 1e-3, 1e-6, 1e-9):
        if _UNIX_SECONDS[0] < times[0] * unit < _UNIX_SECONDS[1]:
            return unit
    steps = np.diff(np.unique(times))
    step_s = np.median(steps) * _DAY_S if len(steps) else np.inf  # If they are days.
    is_date, is_time_of_day = _SERIAL_DAYS[0] < times[0] < _SERIAL_DAYS[1], 0.01 < times[0] < 1
    if is_date and step_s < 70:
        return _DAY_S
    if (is_date and step_s < 4000) or (is_time_of_day and step_s < 70):
        cause = f"the time {times[0]:.11g} could be a spreadsheet's days, or seconds"
        raise InputError(cause, f"Give {option}=days or {option}=s.")
    return None


def parse(cell: str, order: str) -> datetime | None:
    if not _fits(cell, order):
        return None
    try:
        moment = parser.parse(
            cell if _WHOLE_TIME.search(cell) else "",
            default=datetime(1970, 1, 1),
            dayfirst=order == "dmy",
            yearfirst=order == "ymd",
            tzinfos=lambda name, offset: offset,  # A zone's name alone says nothing sure.
        )
        moment.utcoffset()  # Refuses one of more than a day.
    except (ValueError, ArithmeticError):
        return None
    return moment
