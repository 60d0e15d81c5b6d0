"""mbw. Each copy is a sample; an `AVG` row counts only where the others were cut away."""

import re

from ctbench.parsers import values
from ctbench.parsers.values import NUMBER, ToolRun, Values

SAMPLES_ONE_RUN = True

_ROW = re.compile(rf"(\d+|AVG) Method: (\w+) Elapsed: \S+ MiB: (\S+) Copy: ({NUMBER}|inf) MiB/s")


def parse(text: str) -> list[Values]:
    text = values.plain(text)
    values.refuse_errors("mbw", text, "Error")
    samples: list[Values] = []
    methods, block = set(), None
    for line, row in enumerate(text.splitlines(), start=1):
        if blocks := re.match(r"Using (\d+ bytes) as blocks", row):
            block = blocks[1]
        if not (match := _ROW.fullmatch(row)):
            if re.match(r"(\d+|AVG) Method: ", row):
                raise values.unfinished("mbw", line)
            continue
        label, method, size, speed = match.groups()
        if label == "AVG" and method in methods:
            continue
        if label != "AVG":
            methods.add(method)
        if speed == "inf":
            value = values.missing("too quick to time; use a larger array", "MiB/s")
        else:
            value = values.rate(values.number(speed), "MiB/s")
        settings = {
            "MiB": re.sub(r"[.,]0*$", "", size),
            "block": block if "BLOCK" in method else None,
        }
        samples.append(ToolRun({f"mbw.{method.lower()}": value}, settings))
    if not samples:
        raise values.foreign("mbw", 'row with a "Method"', "mbw 64")
    return samples
