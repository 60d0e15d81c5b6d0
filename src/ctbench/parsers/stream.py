"""STREAM's best rates, in its own megabytes of a million bytes."""

import re

from ctbench.parsers import values
from ctbench.parsers.values import NUMBER, ToolRun, Values

SAMPLES_ONE_RUN = False

_KERNELS = ("Copy", "Scale", "Add", "Triad")
_ROW = re.compile(rf"^({'|'.join(_KERNELS)}): ?({NUMBER}|inf)(?: {NUMBER}){{3}}$", re.M)
_TABLE = r"^Function (?:Best )?Rate ?[(\[]?([KMG]i?)B/s"
_MEGABYTES = {"K": 1e-3, "M": 1, "G": 1e3, "Ki": 2**10 / 1e6, "Mi": 2**20 / 1e6, "Gi": 2**30 / 1e6}
_SETTINGS = {
    "array size": r"^Array size ?= ?(\d+)",
    "threads": r"Number of Threads (?:counted|requested) ?= ?(\d+)",
    "bytes an element": r"This system uses (\d+) bytes",
}


def parse(text: str) -> list[Values]:
    text = values.plain(text)
    values.refuse_errors("STREAM", text, "Failed Validation")
    tables = values.sections(text, _TABLE)
    for line, run in values.sections(text, "^STREAM version"):
        if "\nFunction " not in run:
            raise values.unfinished("STREAM", line)
    if not tables:
        raise values.foreign("STREAM", "table of rates", "./stream")
    # A run's settings stand above its table, after the table before it.
    above = re.split(_TABLE, text, flags=re.M)[:-1:2]
    return [
        ToolRun(_rates(line, table), values.settings_in(head, _SETTINGS))
        for (line, table), head in zip(tables, above, strict=True)
    ]


def _rates(line: int, table: str) -> Values:
    rates, scale = dict(_ROW.findall(table)), _MEGABYTES[re.findall(_TABLE, table)[0]]
    if len(rates) < len(_KERNELS):
        raise values.unfinished("STREAM", line)
    return {
        f"stream.{kernel.lower()}": values.rate(round(values.number(rate) * scale, 6), "MB/s")
        if rate != "inf"
        else values.missing("too quick to time; use larger arrays", "MB/s")
        for kernel, rate in rates.items()
    }
