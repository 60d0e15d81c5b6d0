"""Reads a samples table as people save it."""

import csv
import io
import re
import unicodedata
from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from ctbench.analysis.model.notice import Notice
from ctbench.analysis.tables import older_tables, truncation
from ctbench.formats.errors import InputError
from ctbench.hostutil import numbers, units
from ctbench.hostutil.text import TextFormat, csv_cells, listed, printable, quoted, read_text

# Of the tables that `export` and `import` write. Those of format 1 do not state it.
FORMAT = 2
REQUIRED = ("engine", "metric", "value")
# `export` adds these, so that its table is judged as the runs would be.
EXPORTED = tuple(
    f"ctbench_{key}"
    for key in (
        "kind",
        "cpu",
        "note",
        "resolution",
        "compare_with",
        "card",
        "configuration",
        "traits",
        "governor",
        "mhz",
    )
)
# And these, which are about the table itself.
FRAME = ("ctbench_format", truncation.COLUMN)
OPTIONAL = ("unit", "better", "boot", *EXPORTED, *FRAME)
ROW_LIMIT = 500_000
LINE_LIMIT = 100_000  # Characters.
CELL_LIMIT = 16_000_000
# The metric of an exported row that is no sample: its note is one of the engine's defects.
ABOUT_ENGINE = "(engine)"
ENCODING_HINT = ", or name its encoding, as in --encoding cp1252 or --encoding utf-16"

# `export` guards a name that begins so. "#1 docker" is a name as it stands.
REMARK = re.compile(r"#(?!\d)")

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 100
_DIRECTIONS = {"": "", "lower": "lower", "higher": "higher"}
_LONG_LINE = re.compile(rf"(?<![^\r\n])[^\r\n]{{{LINE_LIMIT + 1}}}")
_FORMULA_GUARD = re.compile(r"^'(?='*[=+\-@#])")


class Row(NamedTuple):
    line: int
    engine: str
    metric: str
    value: float | None
    unit: str
    better: str
    boot: str
    kind: str
    cpu: str
    note: str
    resolution: str
    compare_with: str
    card: str = ""
    configuration: str = ""
    traits: str = ""
    governor: str = ""
    mhz: str = ""

    @property
    def boot_name(self) -> str:
        # Spreadsheets and data frames turn 1 into 1.0.
        return self.boot.casefold().removesuffix(".0").removesuffix(",0")


class SamplesTable(NamedTuple):
    path: Path
    rows: list[Row]
    notices: list[Notice]


def read_table(path: Path, text_format: TextFormat) -> SamplesTable:
    hint = ' (in a spreadsheet, "CSV UTF-8")' + ENCODING_HINT
    text = read_text(path, text_format.encoding, hint)
    _require_within_limits(text, path)
    delimiter, header_line, header = _find_header(text, path)
    table = SamplesTable(path, [], [])
    headers: list[int] = []
    body = list(_body(text, delimiter, header_line, header, table, headers))
    body = _without_repeats(body, headers, table) if headers else body
    if not body:
        remedy = "Add a row for each sample. A row that begins with # is a comment."
        raise InputError("the table has no rows", remedy, path, header_line)

    _require_known_format(body, path)
    if truncation.COLUMN in header:
        truncation.require_last_rows((cells[-1] for _, cells in body), path)

    read = {cells[2]: numbers.readings(cells[2]) for _, cells in body}
    mark = numbers.MARKS.get(text_format.decimal or "") or numbers.decimal_mark(
        (found for found, _ in read.values()), delimiter
    )
    for line, (engine, metric, cell, unit, better, *rest, version, _) in body:
        found, suffix = read[cell]
        if suffix and unit and units.factor(suffix, unit) != 1:
            cause = f"the value {quoted(cell)} is not a number in {unit}, the row's unit"
            raise InputError(cause, "Keep the unit in its own column only.", path, line)
        if suffix and not unit and not units.is_known(suffix):
            found = {}
        direction = _DIRECTIONS.get(better.lower().removesuffix(" is better"))
        if direction is None:
            raise InputError(f"better is {quoted(better)}", "Write lower or higher.", path, line)
        value = _value(cell, found, mark, path, line)
        unit = units.spelled(unit or suffix)
        row = Row(line, engine, metric, value, unit, direction, *rest)
        if row.note and not version:
            row = row._replace(note=older_tables.without_private(row.note))
        table.rows.append(row)
    return table


def _require_within_limits(text: str, path: Path) -> None:
    if max(text.count("\n"), text.count("\r")) > ROW_LIMIT:
        cause = f"the table has more than the limit of {ROW_LIMIT:,} rows"
        raise InputError(cause, "Keep a row per iteration, not per sample.", path)
    remedy = "Check that it is the right file, and remove the columns that ctbench does not read."
    if long := _LONG_LINE.search(text):
        cause = f"the line is longer than the limit of {LINE_LIMIT:,} characters"
        raise InputError(cause, remedy, path, text.count("\n", 0, long.start()) + 1)
    if max(map(text.count, _DELIMITERS)) > CELL_LIMIT:
        raise InputError(f"the table has more than the limit of {CELL_LIMIT:,} cells", remedy, path)


def _require_known_format(body: list[tuple[int, list[str]]], path: Path) -> None:
    for stated, line in {cells[-2]: line for line, cells in body}.items():
        if max(numbers.readings(stated)[0].values(), default=FORMAT) > FORMAT:
            cause = f"this is table format {quoted(stated)}, not {FORMAT}"
            raise InputError(cause, "Update ctbench on this computer.", path, line)


def _without_repeats(
    body: list[tuple[int, list[str]]], headers: list[int], table: SamplesTable
) -> list[tuple[int, list[str]]]:
    """Files that were joined keep their headers, which shows when one was joined twice."""
    parts: dict[tuple[tuple[str, ...], ...], list[tuple[int, list[str]]]] = {}
    for _, group in groupby(body, key=lambda row: bisect(headers, row[0])):
        part = list(group)
        if len(part) == 1:  # A lone value may recur by chance.
            parts[(str(part[0][0]),),] = part
        elif parts.setdefault(tuple(tuple(cells) for _, cells in part), part) is not part:
            lines = f"lines {part[0][0]} to {part[-1][0]}"
            name = printable(table.path.name)
            table.notices.append(
                Notice(f"{name}: {lines} repeat an earlier part, and are counted once")
            )
    return [row for part in parts.values() for row in part]


def _clean(cell: str) -> str:
    visible = unicodedata.normalize("NFC", cell).replace("\ufeff", "").replace("\u200b", "")
    return _FORMULA_GUARD.sub("", printable(visible))


def _find_header(text: str, path: Path) -> tuple[str, int, list[str]]:
    nearest: tuple[int | None, list[str]] = (None, list(REQUIRED))
    for number, line in enumerate(islice(io.StringIO(text, newline=""), _HEADER_WITHIN), 1):
        for delimiter in _DELIMITERS:
            cells = csv_cells(line, delimiter)
            names = [_clean(cell).lower().lstrip("# ").replace(" ", "_") for cell in cells]
            absent = [name for name in REQUIRED if name not in names]
            if not absent:
                if twice := [name for name in REQUIRED + OPTIONAL if names.count(name) > 1]:
                    cause = f"two columns are called {twice[0]}"
                    raise InputError(cause, "Rename or remove one.", path, number)
                return delimiter, number, names
            if len(absent) < len(nearest[1]):
                nearest = (number, absent)
    raise InputError(
        f"this is not a samples table: no column is called {listed(nearest[1])}",
        "A table needs a header with engine, metric and value. "
        "For a benchmark tool's own output, use `ctbench import`.",
        path,
        nearest[0],
    )


def _body(
    text: str,
    delimiter: str,
    header_line: int,
    header: list[str],
    table: SamplesTable,
    headers: list[int],
) -> Iterator[tuple[int, list[str]]]:
    """Each row of data with its line, as the cells of REQUIRED and OPTIONAL in that order.

    The lines on which the header recurs are added to `headers`.
    """
    places = [header.index(name) if name in header else None for name in REQUIRED + OPTIONAL]
    width = max(place for place, name in enumerate(header) if name) + 1
    lines = islice(io.StringIO(text, newline=""), header_line, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    cleaned: dict[str, str] = {}
    remarks, next_line = [], header_line + 1
    widths: list[tuple[int, int]] = []  # Each row's line and cells.
    try:
        for raw in reader:
            line, next_line = next_line, header_line + reader.line_num + 1
            cells = [c and (cleaned.get(c) or cleaned.setdefault(c, _clean(c))) for c in raw]
            filled = len(cells) - cells.count("")
            row = [cells[p] if p is not None and p < len(cells) else "" for p in places]
            if not filled:
                continue
            if tuple(cell.lower() for cell in row[:3]) == REQUIRED:
                headers.append(line)
                continue
            if any(p is not None and p < len(raw) and raw[p].count("\n") > 1 for p in places):
                raise csv.Error("a quotation mark is never closed")
            if filled == 1 or _is_remark(raw[0], cells[0], header[0]):
                remarks.append(str(line))
                continue
            if any(cells[width:]):
                cause = f"the row has {len(cells)} cells, but the header has {width}"
                remedy = f"Put quotes around a cell that holds a {quoted(delimiter)}."
                raise InputError(cause, remedy, table.path, line)
            if not row[0] or not row[1]:
                cause = f"the row has no {'metric' if row[0] else 'engine'}"
                remedy = "Fill it in on every row, and remove rows of totals."
                raise InputError(cause, remedy, table.path, line)
            widths.append((line, len(cells)))
            yield line, row
    except csv.Error as error:
        remedy = "Check the quotation marks in this row."
        raise InputError(
            f"the row cannot be read: {error}", remedy, table.path, next_line
        ) from None
    # A missing last newline is common. With it, a last row shorter than all others is a stump.
    if len(widths) > 1 and widths[-1][0] == line and not text.endswith(("\n", "\r")):
        last_width = widths.pop()[1]
        usual = min(count for _, count in widths)
        touched = range(last_width - 1, usual) if last_width < usual else ()
        if any(place in touched for place in places):
            cause = f"the table is cut short: its last row has {last_width} cells of {usual}"
            remedy = "Copy it again. If this row is whole, add its empty cells or a newline."
            raise InputError(cause, remedy, table.path, line)
    if remarks:
        name = printable(table.path.name)
        table.notices.append(
            Notice(f"{name}: line {listed(remarks)} has no sample, and was skipped")
        )


def _is_remark(written: str, cell: str, column: str) -> bool:
    if not cell.startswith("#") or written.startswith("'"):
        return False
    return column not in ("engine", "metric") or bool(REMARK.match(cell))


def _value(
    cell: str, found: numbers.Readings, mark: str | None, path: Path, line: int
) -> float | None:
    if not found and numbers.is_missing(cell):
        return None
    values = {found[mark]} if mark in found else set(found.values())
    if len(values) > 1:
        cause = f"the value {quoted(cell)} could be {min(values):g} or {max(values):.12g}"
        raise InputError(cause, "Say which with --decimal point or --decimal comma.", path, line)
    if not values or abs(value := values.pop()) > numbers.LARGEST:
        remedy = "Write a number, or leave the cell empty if nothing was measured."
        raise InputError(f"the value {quoted(cell)} is not a usable number", remedy, path, line)
    return value
