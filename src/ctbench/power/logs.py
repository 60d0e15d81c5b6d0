"""Reads a meter's log, of any length, into a trace."""

import math
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from ctbench.analysis.table_numbers import LARGEST
from ctbench.analysis.text import counted, listed
from ctbench.formats.errors import InputError
from ctbench.power.columns import unit_was_assumed
from ctbench.power.layout import Hints, Layout, find_layout
from ctbench.power.resolution import step_of
from ctbench.power.rows import Rows
from ctbench.power.timeline import Timeline
from ctbench.power.trace import Floats, Trace

_HEADER_WITHIN_LINES = 2000
_LONGEST_LINE = 20_000
_BLOCK_CHARACTERS = 2**18
_LABJACK_LOST = -9999
_VALUES_KEPT_A_BLOCK = 200
_BOARD_W = (0.1, 100)
_LEAST_SUPPLY_V, _MAINS_V = 1.5, 80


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


def read_log(path: Path, hints: Hints | None = None) -> Log:
    hints = hints or Hints()
    try:
        # Only the header's units and the digits matter, and both are checked.
        with path.open(encoding=hints.spelling.encoding or "utf-8-sig", errors="replace") as file:
            lines = iter(lambda: file.readline(_LONGEST_LINE), "")
            head = list(islice(lines, _HEADER_WITHIN_LINES))
            layout = find_layout(head, hints)
            return _read_samples(path, _texts(head, layout.lines_above, file), layout, hints)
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
    path: Path, texts: Iterator[tuple[str, int]], layout: Layout, hints: Hints
) -> Log:
    rows, timeline = Rows(layout, hints.spelling.decimal, hints.date_order), Timeline(layout)
    # Unlike a list of blocks, these grow in place and need not be joined.
    times, powers = array("d"), array("d")
    kept: list[Floats] = []
    samples = lost = 0
    scale = layout.volts * math.prod(column.scale or 1 for column in layout.factors)
    for text, line in texts:
        block = rows.read(text, line)
        time_s = timeline.seconds(block, rows.has_clock_times)
        factors = np.array(block.columns[-len(layout.factors) :])
        factors[(factors == _LABJACK_LOST) | (abs(factors) > LARGEST)] = np.nan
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
        np.frombuffer(times), np.frombuffer(powers), layout.meter.jitter_s, hints.max_gap_s
    )
    if len(trace.time_s) < 2:
        raise InputError("every sample has the same time", "Give the samples a second with --rate.")
    if not trace.joined.any():
        remedy = "Check the time column, or allow longer steps with --max-gap."
        raise InputError("there is a gap between every two samples", remedy)
    np.subtract(trace.time_s, trace.time_s[0], out=trace.time_s)

    *voltages, load = np.concatenate(kept, axis=1)
    # The step of the power, or of the current at the usual voltage: the load moves only that.
    usual = math.prod(abs(float(np.median(each))) for each in voltages)
    step_w = step_of(load, rows.printed_steps[layout.factors[-1]]) * scale * usual
    step_w = hints.resolution_w or layout.meter.resolution_w or step_w
    volts = usual * (layout.factors[0].scale or 1) if voltages else hints.volts
    warnings = [*_doubts(layout, volts, trace), *timeline.warnings()]
    if rows.torn_line:
        warnings.append(f"Line {rows.torn_line}, the last, is cut short and was passed over.")
    used = {column.place: column.title for column in layout.used}
    others = [title for place, title in enumerate(layout.titles) if title and place not in used]
    name, titles = layout.meter.name, [*used.values()]
    return Log(path, name, titles, trace, samples, lost, step_w or None, warnings, others)


def _doubts(layout: Layout, volts: float | None, trace: Trace) -> Iterator[str]:
    yield from (unit_was_assumed(column) for column in layout.factors if column.scale is None)
    if options := listed(rival.option for rival in layout.rivals):
        yield f"Other channels were passed over. If one feeds the board, name it: {options}."
    if volts is not None and volts < _LEAST_SUPPLY_V:
        yield f"No board runs on {volts:.3g} V. If that is a shunt's, give the supply with --volts."
    if volts and volts > _MAINS_V:
        yield f"At {volts:.0f} V AC, volts times amps can be twice the real power. Log the watts."
    mean_w = trace.integral(0, trace.time_s[-1]).mean_w
    if mean_w < 0:
        yield "The power is negative: the meter or the shunt is connected backwards."
    elif not _BOARD_W[0] <= mean_w <= _BOARD_W[1]:
        yield f"No board draws {mean_w:.4g} W. Check the columns that were read, and their units."
