"""A run's place in rounds that the host kept. Its agent knew of none, so it lies beside the run."""

import json
from pathlib import Path
from typing import Literal

import msgspec

from ctbench.formats.errors import InputError
from ctbench.formats.results import RoundPosition
from ctbench.hostutil import space
from ctbench.hostutil.text import printable, read_limited

FILE = "round.json"


class _StoredPosition(RoundPosition):
    format: Literal[1]


def write(run: Path, place: RoundPosition) -> None:
    space.write_whole(run / FILE, f"{json.dumps(_StoredPosition(format=1, **place))}\n".encode())


def read(run: Path) -> RoundPosition | None:
    if not (run / FILE).exists():
        return None
    try:
        return msgspec.json.decode(read_limited(run / FILE), type=_StoredPosition)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        cause = f"this does not give the run's round ({printable(error)})"
        raise InputError(cause, "Update ctbench, or delete this file.", run / FILE) from None
