"""mpstat in any locale, as text or JSON: 100 less %idle, of all CPUs together."""

import re
from collections.abc import Iterator

from ctbench.formats.errors import InputError
from ctbench.parsers import values
from ctbench.parsers.values import NUMBER, ToolRun, Values

SAMPLES_ONE_RUN = True

_JSON_IDLE = re.compile(rf'"cpu": ?"(?:all|-1)",[^{{}}]*?"idle": ?({NUMBER})')
_BLANK_FOR_ALL = ("CORE", "SOCK", "NODE")  # The columns of -T.
_SINCE_BOOT = "this is mpstat's average since boot, not a measurement"
_LONE_JSON = "a lone sample in JSON may be the average since boot; run `mpstat -o JSON 1 60`"


def parse(text: str) -> list[Values]:
    text = values.plain(text)
    values.refuse_errors("mpstat", text, r"Usage: |Cannot |Not that many|.*mpstat: ")
    samples: list[Values] = []
    for report in text.split('"sysstat"'):
        shares = _JSON_IDLE.findall(report)
        for share in shares:
            sample = _busy(share, values.settings_in(report, {"CPUs": r'-of-cpus": ?(\d+)'}))
            sample.doubt = _LONE_JSON if len(shares) == 1 else ""
            samples.append(sample)
    rows = dict(_rows(text))
    if rows and not samples and not any(rows.values()):
        raise InputError(_SINCE_BOOT, "Give it an interval, as in `mpstat 1 60`.", None, min(rows))
    since_boot = {"mpstat.cpu": values.missing(_SINCE_BOOT, "%", "cpu", "lower")}
    samples += [sample or since_boot for sample in rows.values()]
    if not samples:
        raise values.foreign("mpstat", "timed row for all CPUs under %idle", "mpstat 1 60")
    return samples


def _busy(idle: str, settings: dict[str, str | None]) -> ToolRun:
    busy = round(100 - values.number(idle), 6)
    return ToolRun({"mpstat.cpu": values.measured(busy, "%", "cpu")}, settings)


def _rows(text: str) -> Iterator[tuple[int, ToolRun | None]]:
    """Each sample with its line; None for one that counts from boot."""
    # Columns are counted from "CPU": the time before it takes one or more, by the locale.
    columns: list[str] = []
    header_time: list[str] | None = None
    since_boot, cpus = False, None
    for line, row in enumerate(text.splitlines(), start=1):
        cells = row.split()
        if banner := re.search(r"\((\d+) CPU\)", row):
            cpus = banner[1]
        elif "CPU" in cells and not row.startswith("Linux"):
            header_time = cells[: cells.index("CPU")]
            columns = [cell for cell in cells[len(header_time) :] if cell not in _BLANK_FOR_ALL]
        elif "NODE" in cells:  # The same sample again, by NUMA node.
            columns = []
        elif "%idle" in columns and "all" in cells:
            time = cells[: cells.index("all")]
            # The row of averages has a word, in any language, where the others have a time.
            if not re.search(r"\d", "".join(time)) or time[-1].endswith(":"):
                continue
            idle = dict(zip(columns, cells[len(time) :], strict=False)).get("%idle", "")
            if not re.fullmatch(NUMBER, idle):
                raise values.unfinished("mpstat", line)
            if header_time is not None:  # It has the time at which its first sample began.
                since_boot, header_time = time == header_time, None
            yield line, None if since_boot else _busy(idle, {"CPUs": cpus})
