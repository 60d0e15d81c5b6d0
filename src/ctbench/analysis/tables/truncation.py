"""Tells a samples table that is cut short from one that is whole.

Each exported row ends with its place, as in `[3 of 120]`. A closing row would do too, but every
other program that reads the table would take it for a sample.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from ctbench.formats.errors import InputError

COLUMN = "ctbench_row"

_PLACE = re.compile(r"\[(\d{1,9}) of (\d{1,9})]")


def place(number: int, total: int) -> str:
    return f"[{number} of {total}]"


def require_last_rows(cells: Iterable[str], path: Path) -> None:
    """People may sort, join and filter tables. A cut leaves the first rows, and only those."""
    by_total: dict[int, Counter[int]] = defaultdict(Counter)
    for match in filter(None, map(_PLACE.fullmatch, cells)):
        by_total[int(match[2])][int(match[1])] += 1
    remedy = (
        "Export or copy it again. "
        f"If you removed its last rows yourself, remove the column {COLUMN} too."
    )
    if not by_total:
        raise InputError("the table is cut short before the end of its first row", remedy, path)
    for total, seen in by_total.items():
        # Tables of one length may be joined, so a number may come several times.
        counts = [seen[number] for number in range(1, len(seen) + 1)]
        is_start = all(counts) and counts == sorted(counts, reverse=True)
        if is_start and counts[0] > seen[total]:
            kept = counts.count(counts[0])
            raise InputError(f"the table is cut short after {kept} of {total} rows", remedy, path)
