"""Bounds on a file of records, checked before it is parsed into many times its size."""

import io
import re
from itertools import accumulate
from pathlib import Path

from ctbench.formats.errors import InputError
from ctbench.formats.records import is_intact

LINE_LIMIT = 100_000
ITEM_LIMIT = 5_000_000
NESTING_LIMIT = 32

_TEXT = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?')
_HUGE = re.compile(rb"(?<![\d.])\d{31}|\d[eE]\+?0*+(?:[3-9]\d|\d{3})")
_STEPS = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_NO_BRACKETS = bytes(set(range(256)) - _STEPS.keys())


def require_within(data: bytes, path: Path, remedy: str) -> None:
    if max(data.count(b"\n"), data.count(b"\r")) > LINE_LIMIT:
        raise InputError(f"there are more than the limit of {LINE_LIMIT:,} lines", remedy, path)
    if sum(map(data.count, (b",", b"[", b"{"))) > ITEM_LIMIT:
        raise InputError(f"there are more than the limit of {ITEM_LIMIT:,} values", remedy, path)
    for number, line in enumerate(
        io.BytesIO(data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")), 1
    ):
        if not is_intact(line.removeprefix(b"\xef\xbb\xbf")):
            continue
        bare = _TEXT.sub(b"", line)
        depths = accumulate(map(_STEPS.__getitem__, bare.translate(None, _NO_BRACKETS)))
        if max(depths, default=0) > NESTING_LIMIT:
            cause = f"the record is nested deeper than the limit of {NESTING_LIMIT} levels"
            raise InputError(cause, remedy, path, number)
        if _HUGE.search(bare):
            raise InputError("a number is beyond the limit of 1e30", remedy, path, number)
