"""Bonnie++ 1.96 to 2.00: the line of CSV that ends its output."""

import re

from ctbench.formats.errors import InputError
from ctbench.parsers import values
from ctbench.parsers.values import ToolRun, Values

SAMPLES_ONE_RUN = False

_FIELDS = {"1.96": 48, "1.97": 48, "1.98": 50}
# Counted from the line's end, since format 1.98 put two more fields near its start.
_RESULTS = {
    "char_write": (-41, "KiB/s"),
    "block_write": (-39, "KiB/s"),
    "rewrite": (-37, "KiB/s"),
    "char_read": (-35, "KiB/s"),
    "block_read": (-33, "KiB/s"),
    "seeks": (-31, "1/s"),
    "sequential_create": (-24, "1/s"),
    "sequential_stat": (-22, "1/s"),
    "sequential_delete": (-20, "1/s"),
    "random_create": (-18, "1/s"),
    "random_stat": (-16, "1/s"),
    "random_delete": (-14, "1/s"),
}
_ERRORS = r".*Can't |Bonnie: drastic|You must use the|File size should be|Error"
_TOO_QUICK = "too quick to time; use larger files, or more"


def parse(text: str) -> list[Values]:
    text = values.plain(text)
    values.refuse_errors("Bonnie++", text, _ERRORS)
    runs = {}  # A line holds its run's seed, so one that comes again is the same run.
    for line, row in enumerate(text.splitlines(), start=1):
        if start := re.match(r'"?\d\.\d\d"? ?([,;])', row):
            runs[row] = _run(line, [cell.strip('" ') for cell in row.split(start[1])])
    if not runs:
        raise values.foreign("Bonnie++", "CSV line of format 1.96 to 1.98", "bonnie++ -d FOLDER")
    return list(runs.values())


def _run(line: int, cells: list[str]) -> Values:
    if cells[0] not in _FIELDS:
        cause = f"this is Bonnie++'s CSV format {cells[0]}, which is not known"
        raise InputError(cause, "Use Bonnie++ 1.96 to 2.00.", None, line)
    count = _FIELDS[cells[0]]
    if len(cells) < count or any(cells[count:]):
        raise values.unfinished("Bonnie++", line)
    found = {}
    for name, (place, unit) in _RESULTS.items():
        cell = cells[count + place]
        if re.fullmatch(values.NUMBER, cell):
            found[f"bonnie.{name}"] = values.rate(values.number(cell), unit)
        elif set(cell) == {"+"}:
            found[f"bonnie.{name}"] = values.missing(_TOO_QUICK, unit)
        elif cell:  # An empty one is a test that was not asked for.
            raise values.unfinished("Bonnie++", line)
    files = ":".join(cells[count - 29 : count - 24]).rstrip(":")  # As -n takes them.
    settings = {"concurrency": cells[3], "size": ":".join(cells[5:7]).rstrip(":"), "files": files}
    return ToolRun(found, {key: value or None for key, value in settings.items()})
