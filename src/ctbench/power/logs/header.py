"""Finds the header of a meter's log, and with it how the rows are to be read."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import NamedTuple

from ctbench.formats.errors import InputError
from ctbench.hostutil.text import TextFormat, csv_cells, listed, quoted
from ctbench.power.logs import columns
from ctbench.power.logs.columns import Column
from ctbench.power.logs.meters import Meter, identify

_DELIMITERS = "\t;,| "
_SPACED_CELL = re.compile(r"[^\s(\[]+(?:\s*[(\[][^)\]]*[)\]])?")
_STARTS_AS_A_NUMBER = re.compile(r"[+-]?[.,]?\d")
_NUMBER = re.compile(r"[+-]?\d[\d.,:eE+-]*")
_COLUMN_REMEDY = "Put units in the header, as in `time (s),power (mW)`, or give --column 2=mW."


@dataclass(frozen=True)
class LogOptions:
    """What the user says of a log where the log itself cannot."""

    columns: Mapping[str, str] = field(default_factory=dict)
    volts: float | None = None
    rate_hz: float | None = None
    max_gap_s: float | None = None
    resolution_w: float | None = None
    text_format: TextFormat = field(default_factory=TextFormat)
    date_order: str | None = None
    power_factor: float | None = None


@dataclass(frozen=True)
class LogLayout:
    """Power is the product of the `factors` and of `volts`. Time is a column, or else a count."""

    meter: Meter
    delimiter: str
    titles: list[str]
    lines_above: int
    time: Column | None
    factors: list[Column]
    volts: float = 1.0
    rate_hz: float = 1.0
    rivals: Sequence[Column] = ()  # Other channels, which might have been the board's.

    @property
    def used(self) -> list[Column]:
        return [self.time, *self.factors] if self.time else self.factors


class _Header(NamedTuple):
    lines_above: int  # Of the first sample.
    delimiter: str
    titles: list[str]


def split(line: str, delimiter: str) -> list[str]:
    line = unicodedata.normalize("NFKC", line)
    if delimiter == " ":
        return [cell.strip('"') for cell in _SPACED_CELL.findall(line)]
    return [cell.strip() for cell in csv_cells(line, delimiter)]


def find_layout(head: Sequence[str], options: LogOptions) -> LogLayout:
    """From a log's first lines. Errors come without the file's name."""
    if any("\0" in line for line in head[:10]):
        remedy = "Export the log as CSV. For text that PowerShell saved, give --encoding utf-16."
        raise InputError("this is not UTF-8 text", remedy)
    above, delimiter, titles = _find_header(head, options.columns)
    if unmatched := columns.unmatched(titles, options.columns):
        remedy = f"Give its number from 1, or one of: {listed(map(quoted, titles))}."
        raise InputError(f"there is no column {quoted(unmatched[0])}", remedy, line=above)
    meter = identify(head[:above], titles)
    found = [meter.correct(column) for column in columns.recognise(titles, options.columns)]
    try:
        return _completed(LogLayout(meter, delimiter, titles, above, None, []), found, options)
    except InputError as error:
        raise InputError(error.cause, error.remedy, line=above) from None


def _completed(layout: LogLayout, found: list[Column], options: LogOptions) -> LogLayout:
    time = None if options.rate_hz else columns.choose(found, "time")
    factors = columns.choose_power(
        [c for c in found if c.quantity != "voltage" or not options.volts]
    )
    if not factors:
        cause = f"no column holds watts or amps among {listed(map(quoted, layout.titles))}"
        if "\ufffd" in "".join(layout.titles):
            raise InputError(cause, "The header is not UTF-8: try --encoding cp1252.")
        raise InputError(cause, _COLUMN_REMEDY)
    if factors[0].quantity == "current" and not options.volts:
        cause = f"the log has no supply voltage for {quoted(factors[0].title)}"
        raise InputError(cause, "Give the supply's voltage, such as --volts 5.1.")
    if factors[0].quantity == "power" and options.volts:
        raise InputError("the log already gives the power", "Leave --volts out.")
    if factors[0].quantity == "power" and options.power_factor:
        raise InputError("the log already gives the power", "Leave --power-factor out.")
    own_factor = None if options.power_factor else columns.power_factor(layout.titles)
    if own_factor and factors[-1].quantity == "current":
        factors.insert(-1, own_factor)
    rate_hz = options.rate_hz or layout.meter.rate_hz
    if not time and not rate_hz:
        remedy = "Give the samples per second with --rate, or name the column, as in --column 1=ms."
        raise InputError("no column holds the time", remedy)
    load = factors[-1]
    # `Main (W)` beats `Current (A)` too, but not without a word.
    kinds = set() if load.was_told else {load.quantity, "current" if load.rank > 1 else None}
    rivals = [column for column in found if column.quantity in kinds and column != load]
    layout = replace(layout, time=time, factors=factors, rivals=rivals)
    return replace(layout, volts=options.volts or 1.0, rate_hz=rate_hz or 1.0)


def _find_header(head: Sequence[str], told: Mapping[str, str]) -> _Header:
    """The line above the first samples that names the most quantities; the last of equals."""
    best, most = None, 1
    for number, line in enumerate(head):
        if best and _is_sample(line, best, told):
            return best
        for header in _readings_as_header(head, number):
            found = columns.recognise(header.titles, told)
            named = len({column.quantity for column in found})
            is_new = not best or header.lines_above > best.lines_above
            if named > most or (named == most and is_new):
                best, most = header, named
    return best or _without_header(head, told)


def _readings_as_header(head: Sequence[str], number: int) -> Iterator[_Header]:
    """The line under each delimiter that it holds, joined with a row of units below it."""
    line = head[number].lstrip("# ").strip("\n")
    if line.startswith("; "):
        return
    for delimiter in [each for each in _DELIMITERS[:-1] if each in line] or ", ":
        titles = split(line, delimiter)
        if any(map(_NUMBER.fullmatch, titles)):
            continue
        units = split("".join(head[number + 1 : number + 2]), delimiter)
        if any(map(columns.parse_unit, units)) and not any(map(_STARTS_AS_A_NUMBER.match, units)):
            pairs = zip_longest(titles, units, fillvalue="")
            yield _Header(number + 2, delimiter, [_with_unit(*pair) for pair in pairs])
        else:
            yield _Header(number + 1, delimiter, titles)


def _is_sample(line: str, header: _Header, told: Mapping[str, str]) -> bool:
    cells = split(line, header.delimiter)
    found = columns.recognise(header.titles, told)
    return any(column.quantity in ("power", "current") for column in found) and all(
        column.place < len(cells) and _STARTS_AS_A_NUMBER.match(cells[column.place])
        for column in found
    )


def _without_header(head: Sequence[str], told: Mapping[str, str]) -> _Header:
    for number, line in enumerate(head):
        if told and _STARTS_AS_A_NUMBER.match(line.lstrip(' "')):
            delimiter = next((each for each in _DELIMITERS if each in line.strip()), ",")
            return _Header(number, delimiter, [""] * len(split(line, delimiter)))
    if not any(map(str.strip, head)):
        raise InputError("the file is empty", "Export the log again.")
    raise InputError("no header names a time, a power, or a voltage and a current", _COLUMN_REMEDY)


def _with_unit(title: str, unit: str) -> str:
    if not columns.parse_unit(unit) or title.endswith((")", "]")):
        return title
    return f"{title} ({unit.strip('()[]')})"
