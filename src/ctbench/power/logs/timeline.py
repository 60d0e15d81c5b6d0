"""A log's time in seconds, whatever its column holds."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ctbench.formats.errors import InputError
from ctbench.hostutil.dates import unit_of
from ctbench.hostutil.text import counted
from ctbench.power.logs.header import LogLayout
from ctbench.power.logs.rows import RowBlock
from ctbench.power.trace import Floats

_DAY_S = 86_400
# Late packets put rows out of order by less; more is a clock that was set, or a second log.
_LONGEST_STEP_BACK_S = 2.0


class Timeline:
    """Takes a log's blocks in order."""

    def __init__(self, layout: LogLayout) -> None:
        self._layout = layout
        self._scale = layout.time.scale if layout.time else None
        self.lacks_unit = False
        self._rows = self._steps_back = 0
        self._last_s: float | None = None
        self._direction = 0.0

    def seconds(self, block: RowBlock, are_clock_times: bool) -> Floats:
        first_row, self._rows = self._rows, self._rows + len(block.lines)
        if not self._layout.time:
            return np.arange(first_row, self._rows) / self._layout.rate_hz
        time_s = np.full(len(block.lines), np.nan)
        timed = np.flatnonzero(abs(block.columns[0]) < 1e30)
        if len(timed):
            values = block.columns[0][timed]
            seconds = values if are_clock_times else self._scaled(values)
            if block.days is not None:
                seconds = seconds + block.days[timed] * _DAY_S
            elif are_clock_times:
                seconds = self._past_midnight(seconds)
            time_s[timed] = seconds
            self._check_order(time_s[timed], np.asarray(block.lines)[timed])
        return time_s

    def warnings(self) -> Iterator[str]:
        if self._steps_back:
            yield f"The time steps back {counted(self._steps_back, 'time')}; the rows were sorted."

    def _scaled(self, values: Floats) -> Floats:
        if self._scale is None and (column := self._layout.time):
            self._scale = unit_of(values, f"--column {column.place + 1}")
            self.lacks_unit = not self._scale
        self._scale = self._scale or 1.0
        # A spreadsheet's days are good to the millisecond.
        return (values * _DAY_S).round(3) if self._scale == _DAY_S else values * self._scale

    def _past_midnight(self, time_s: Floats) -> Floats:
        if time_s.max() > _DAY_S:
            return time_s
        last_s = time_s[0] if self._last_s is None else self._last_s
        return np.unwrap(np.concatenate(([last_s], time_s)), period=_DAY_S)[1:]

    def _check_order(self, time_s: Floats, lines: NDArray[np.int_]) -> None:
        steps = np.diff(time_s, prepend=time_s[0] if self._last_s is None else self._last_s)
        self._last_s = float(time_s[-1])
        # Some programs export the newest row first.
        self._direction = self._direction or float(np.sign(np.sign(steps).sum()))
        steps *= self._direction or 1
        self._steps_back += int((steps < 0).sum())
        if len(jumps := np.flatnonzero(steps < -_LONGEST_STEP_BACK_S)):
            raise InputError(
                f"the time steps back by {-steps[jumps[0]]:.6g} s",
                "The clock was set, or two logs were joined. Split the file at this line.",
                line=int(lines[jumps[0]]),
            )
