"""free, from procps or BusyBox. Its `used` has changed meaning twice, so it is worked out here."""

import re

from ctbench.formats.errors import InputError
from ctbench.parsers import values
from ctbench.parsers.values import Values

SAMPLES_ONE_RUN = True

# free does not print its unit. A total outside 32 MiB to 128 GiB was not in KiB.
_TOTAL_KIB = range(2**15, 2**27)
_ROW = re.compile(r"([^\d:：]+)[:：]?((?: ?\d[\d.,]{0,19}[BKMGT]?i?\b){1,7})")


def parse(text: str) -> list[Values]:
    text = values.plain(text)
    values.refuse_errors("free", text, ".*free: ")
    samples = []
    header: list[str] = []
    headers: dict[str, list[str]] = {}  # By label: a loop may print the header only once.
    for line, row in enumerate(text.splitlines(), start=1):
        # Labels follow the locale: the row of memory is the one under the row of words.
        if match := _ROW.fullmatch(row):
            label, cells = match[1], match[2].split()
            is_memory = len(cells) >= 6 or label.startswith("Mem")
            if is_memory and (own := header or headers.get(label)):
                headers[label] = own
                samples.append(_sample(own, cells, line))
            elif len(cells) >= 6 and label.startswith("Mem"):
                cause = "this row has no header, and free's columns differ between versions"
                raise InputError(cause, "Save all that `free -k` prints.", None, line)
        if row:
            header = row.split() if len(row.split()) >= 5 and not re.search(r"\d", row) else []
    if not samples:
        raise values.foreign("free", "row of memory figures", "free -k")
    return samples


def _sample(header: list[str], cells: list[str], line: int) -> Values:
    if len(cells) == len(header) == 5:
        cause = "this free does not print the cache, so what is in use cannot be told"
        raise InputError(cause, "Use a newer BusyBox, or procps.", None, line)
    if len(cells) < 6:
        raise values.unfinished("free", line)
    if not all(map(str.isdecimal, cells)) or int(cells[0]) not in _TOTAL_KIB:
        cause = f"a total of {cells[0]} does not look like KiB"
        raise InputError(cause, "Run `free -k`: -h and -m round too much.", None, line)
    total, printed, free, _, *rest = map(int, cells)
    # Until procps 3.3.10 the last two were buffers and cache, and `used` was all that is not free.
    # That shows in any language. The newer pair is buff/cache and available.
    adds_up = printed + free == total and rest[-1] != free and "/" not in "".join(header)
    is_older = len(rest) == 2 and (adds_up or header[-1].lower() == "cached")
    used = total - free - sum(rest if is_older else rest[:-1])
    return {"free.memory_used": values.measured(used, "KiB", "memory")}
