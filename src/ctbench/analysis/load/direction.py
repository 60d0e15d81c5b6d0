"""Whether lower or higher is better, for a metric of a table that does not say."""

import re

from ctbench.analysis.model import catalogue
from ctbench.hostutil import units

_OFTEN_A_GAIN = re.compile(
    r"/ ?([muµn]?s|secs?|seconds?|min|minutes?|h|hr|hours?)\b|per.?(s\b|sec|min|hour)"
    r"|\b([kmgt]?(bps|hz|flops?)|[fqrtpe]ps|[rt]pm|[km]pps|[km]?i?ops|d?mips|baud)\b"
    r"|throughput|goodput|bandwidth|speed|score|\b(bit|frame|data)?rate\b|\bfree\b|avail|headroom"
    r"|idle\W*%",
    re.IGNORECASE,
)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")  # As in messageRate.
# An amount in one of these is a cost, even under a name such as "speed test".
_COSTS = ("s", "W", "J")


def assumed(name: str, unit: str) -> str | None:
    """None where a guess could turn the verdict round."""
    if entry := catalogue.entry(name):
        return entry.declared.measure.better
    if any(units.factor(unit, cost) for cost in _COSTS):
        return "lower"
    words = f"{_WORD_START.sub(' ', name)} {unit}".replace("_", " ")
    return None if _OFTEN_A_GAIN.search(words) else "lower"
