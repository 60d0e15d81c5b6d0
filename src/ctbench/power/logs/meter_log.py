"""Reads a meter's log, of any length, into a trace."""

import math
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from ctbench.formats.errors import InputError
from ctbench.hostutil.numbers import LARGEST
from ctbench.hostutil.text import counted, listed, quoted
from ctbench.power.logs.columns import without_units
from ctbench.power.logs.header import LogLayout, LogOptions, find_layout
from ctbench.power.logs.resolution import step_of
from ctbench.power.logs.rows import RowReader
from ctbench.power.logs.timeline import Timeline
from ctbench.power.trace import Floats, Trace

_HEADER_WITHIN_LINES = 2000
_LONGEST_LINE = 20_000
_BLOCK_CHARACTERS = 2**18
_LABJACK_LOST = -9999
_VALUES_KEPT_A_BLOCK = 200
_BOARD_W = (0.1, 100)
_LEAST_SUPPLY_V, _MAINS_V = 1.5, 80
_ALTERNATING = re.compile(r"(?<![a-z])ac(?![a-z])|mains", re.I)
_MOST_POWER_FACTOR = 1.01  # Meters round.


@dataclass(frozen=True)
class Log:
    """The trace's time counts from its first sample."""

    path: Path
    meter: str
    columns: list[str]
    trace: Trace
    samples: int
    lost_samples: int
    resolution_w: float | None
    warnings: list[str]
    passed_over: Sequence[str] = ()


def read_log(path: Path, options: LogOptions | None = None) -> Log:
    options = options or LogOptions()
    try:
        # Only the header's units and the digits matter, and both are checked.
        with path.open(
            encoding=options.text_format.encoding or "utf-8-sig", errors="replace"
        ) as file:
            lines = iter(lambda: file.readline(_LONGEST_LINE), "")
            head = list(islice(lines, _HEADER_WITHIN_LINES))
            layout = find_layout(head, options)
            return _read_samples(path, _texts(head, layout.lines_above, file), layout, options)
    except InputError as error:
        raise InputError(error.cause, error.remedy, path, error.line) from None
    except UnicodeError as error:
        raise InputError(str(error), "Check --encoding.", path) from None


def _texts(head: list[str], lines_above: int, file: TextIO) -> Iterator[tuple[str, int]]:
    """Blocks of whole lines, each with the number of its first."""
    text, line = "".join(head[lines_above:]), lines_above + 1
    while text:
        yield text, line
        line += text.count("\n")
        text = file.read(_BLOCK_CHARACTERS) + file.readline(_LONGEST_LINE)


def _read_samples(
    path: Path, texts: Iterator[tuple[str, int]], layout: LogLayout, options: LogOptions
) -> Log:
    rows, timeline = (
        RowReader(layout, options.text_format.decimal, options.date_order),
        Timeline(layout),
    )
    # Unlike a list of blocks, these grow in place and need not be joined.
    times, powers = array("d"), array("d")
    kept: list[Floats] = []
    samples = lost = 0
    scale = layout.volts * (options.power_factor or 1)
    scale *= math.prod(column.scale or 1 for column in layout.factors)
    for text, line in texts:
        block = rows.read(text, line)
        time_s = timeline.seconds(block, rows.has_clock_times)
        unitless = [layout.time] if layout.time and timeline.lacks_unit else []
        if unitless := [*unitless, *(column for column in layout.factors if not column.scale)]:
            raise without_units(unitless)
        factors = np.array(block.columns[-len(layout.factors) :])
        factors[(factors == _LABJACK_LOST) | (abs(factors) > LARGEST)] = np.nan
        _check_power_factor(layout, factors, block.lines)
        watts = factors.prod(axis=0) * scale
        timed, read = ~np.isnan(time_s), ~np.isnan(watts)
        samples += int((timed & read).sum())
        lost += int((timed != read).sum())
        times.frombytes(time_s[timed].tobytes())
        powers.frombytes(watts[timed].tobytes())
        stride = max(len(watts) // _VALUES_KEPT_A_BLOCK, 1) if len(kept) > 2 else 1
        kept.append(factors[:, read][:, ::stride].copy())

    if samples < 2:
        cause = f"the log has {counted(samples, 'sample')}, and a mean over time needs two"
        raise InputError(cause, "Record for longer, or export the log again.")
    trace = Trace.of(
        np.frombuffer(times), np.frombuffer(powers), layout.meter.jitter_s, options.max_gap_s
    )
    if len(trace.time_s) < 2:
        raise InputError(
            "every sample has the same time", "Give the samples per second with --rate."
        )
    if not trace.joined.any():
        remedy = "Check the time column, or allow longer steps with --max-gap."
        raise InputError("there is a gap between every two samples", remedy)
    np.subtract(trace.time_s, trace.time_s[0], out=trace.time_s)

    *others, load = np.concatenate(kept, axis=1)
    # The step of the power, or of the current at the usual voltage: the load moves only that.
    usual = [abs(float(np.median(each))) for each in others]
    step_w = step_of(load, rows.printed_steps[layout.factors[-1]]) * scale * math.prod(usual)
    step_w = options.resolution_w or layout.meter.resolution_w or step_w
    if layout.factors[-1].quantity == "current":
        volts = options.volts or usual[0] * (layout.factors[0].scale or 1)
        _require_supply(layout, volts, options)
    warnings = [*_doubts(layout, trace), *timeline.warnings()]
    if rows.torn_line:
        warnings.append(f"Line {rows.torn_line}, the last, is cut short and was skipped.")
    used = {} if (dates := rows.place_of_dates) is None else {dates: layout.titles[dates]}
    used |= {column.place: column.title for column in layout.used}
    unused = [title for place, title in enumerate(layout.titles) if title and place not in used]
    name, titles = layout.meter.name, [*used.values()]
    return Log(path, name, titles, trace, samples, lost, step_w or None, warnings, unused)


def _check_power_factor(layout: LogLayout, factors: Floats, lines: Sequence[int]) -> None:
    """Drops its sign, which only says whether the current leads or lags."""
    for column, values in zip(layout.factors, factors, strict=True):
        if column.quantity != "power factor":
            continue
        np.abs(values, out=values)
        if len(beyond := np.flatnonzero(values * (column.scale or 1) > _MOST_POWER_FACTOR)):
            cause = f"a power factor cannot be {values[beyond[0]]:g}"
            remedy = "If it is in percent, call the column `PF (%)`. Or give --power-factor."
            raise InputError(cause, remedy, line=lines[beyond[0]])


def _require_supply(layout: LogLayout, volts: float, options: LogOptions) -> None:
    """Refuses a log whose volts times amps are not the board's power."""
    first = layout.factors[0]
    if volts < _LEAST_SUPPLY_V and not options.volts and not first.was_told:
        raise InputError(
            f"no board runs on the {volts:.3g} V of {quoted(first.title)}",
            "If that is a shunt's, give the supply with --volts. "
            f"If it is the supply, add {first.option}.",
        )
    is_alternating = volts > _MAINS_V or any(_ALTERNATING.search(c.title) for c in layout.factors)
    has_factor = options.power_factor or any(c.quantity == "power factor" for c in layout.factors)
    if is_alternating and not has_factor:
        raise InputError(
            f"at {volts:.0f} V AC, volts times amps can be twice the real power",
            "Log the watts or the power factor too. For direct current, give --power-factor 1.",
        )


def _doubts(layout: LogLayout, trace: Trace) -> Iterator[str]:
    mean_w = trace.integral(0, trace.time_s[-1]).mean_w
    if options := listed(rival.option for rival in layout.rivals):
        load = layout.factors[-1]
        if abs(mean_w) < _BOARD_W[0]:
            cause = f"{quoted(load.title)} gives {mean_w:.4g} W, which is too little for a board"
            raise InputError(cause, f"Name the board's channel: {options}, {load.option}.")
        yield f"Other channels were ignored. If one feeds the board, name it: {options}."
    if mean_w < 0:
        yield "The power is negative: the meter or the shunt is connected backwards."
    elif not _BOARD_W[0] <= mean_w <= _BOARD_W[1]:
        yield f"No board draws {mean_w:.4g} W. Check the columns that were read, and their units."
