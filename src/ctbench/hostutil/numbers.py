"""Numbers as spreadsheets write them, with either decimal mark and any grouping."""

import re
from collections.abc import Iterable

MARKS = {"point": ".", "comma": ","}
LARGEST = 1e30  # Beyond any measurement, and small enough to square twice.

_MISSING = re.compile(r"|[-–—?]|\+{3,}|#?n/?a|n\.a\.|nan|null|none|missing", re.I)
_CELL = re.compile(r"([+-]?[\d.,][\d.,' ]*(?:e[+-]?\d+)?) ?([^\d.,' +-]\D*)?", re.I | re.A)
_TYPOGRAPHY = str.maketrans({"−": "-", "’": "'"})
_WITH_MARK = {
    mark: re.compile(
        rf"[+-]?(\d*|[1-9]\d{{0,2}}([{group}' ])(\d{{2,3}}\2)*\d{{3}})(\{mark}\d*)?(e[+-]?\d+)?",
        re.I,
    )
    for mark, group in ((".", ","), (",", "."))
}

Readings = dict[str, float]


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def readings(cell: str) -> tuple[Readings, str]:
    """The cell's value under each decimal mark that it fits, and a unit written after it."""
    match = _CELL.fullmatch(cell.translate(_TYPOGRAPHY)) if len(cell) < 100 else None
    if not match:
        return {}, ""
    digits, found = match[1].strip(), {}
    for mark, pattern in _WITH_MARK.items():
        if shape := pattern.fullmatch(digits):
            try:
                found[mark] = float(digits.replace(shape[2] or " ", "").replace(mark, "."))
            except ValueError:
                continue
    return found, match[2] or ""


def decimal_mark(cells: Iterable[Readings], delimiter: str) -> str | None:
    """The mark that settles cells such as 1,234: the one that the other cells prove."""
    proven: set[str] = set()
    doubtful: set[str] = set()
    for cell in cells:
        if len(cell) == 1:
            proven.update(cell)
        elif len(set(cell.values())) > 1:
            doubtful.add(min(cell, key=lambda mark: abs(cell[mark])))
    if proven:
        return proven.pop() if len(proven) == 1 else None
    # Spreadsheets write semicolons exactly where the comma is the decimal mark.
    usual = "," if delimiter == ";" else "."
    return usual if doubtful <= {usual} else None
