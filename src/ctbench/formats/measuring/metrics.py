"""How a metric is declared. The agent states values through it, and the host reads them by it."""

from collections.abc import Mapping
from typing import NamedTuple

from ctbench.formats.results import Better, Kind, Value

DEFAULT_PERCENT = 2.0

Values = dict[str, Value]

# In place of a field's words: it is a name of the user's choice.
NAMED: Mapping[str, str] = {}


def value(amount: float, unit: str, kind: Kind, better: Better = "lower") -> Value:
    return {"value": round(amount, 4), "unit": unit, "better": better, "kind": kind}


def missing(reason: str, unit: str, kind: Kind, better: Better = "lower") -> Value:
    return {"missing": reason, "unit": unit, "better": better, "kind": kind}


class Measure(NamedTuple):
    unit: str
    kind: Kind = "rate"
    better: Better = "higher"

    def of(self, amount: float) -> Value:
        return value(amount, *self)

    def lacking(self, reason: str) -> Value:
        return missing(reason, *self)


MEMORY = Measure("MiB", "memory", "lower")
STORAGE = Measure("MiB", "storage", "lower")
CPU_TIME = Measure("ms", "cpu", "lower")
ELAPSED = Measure("s", "time", "lower")
LATENCY = Measure("us", "time", "lower")
RATE = Measure("1/s")


class MetricSpec(NamedTuple):
    """A metric, or with fields in its name a family of them, as in `disk.{place}.seeks`."""

    name: str
    measure: Measure
    title: str  # It may hold the same fields.
    # For each field, its words in the order shown, and how a title says them. Others are numbers.
    words: Mapping[str, Mapping[str, str]] = {}
    percent: float = DEFAULT_PERCENT  # The margin is this share of the baseline,
    least: float = 0  # but no less than this, in the metric's unit.
    decides: int = 0  # Its place among those that decide; 0 is none.
    searched: bool = False  # Found in steps, so that its margin is one of them.
    seconded_by: str = ""  # Another honest figure of the same thing: a winner must lead in both.
    formerly: str = ""  # A second name under which it was released.

    def at(self, **fields: object) -> "MetricSpec":
        def filled(name: str) -> str:
            for field, word in fields.items():
                name = name.replace(f"{{{field}}}", str(word))
            return name

        return self._replace(name=filled(self.name), seconded_by=filled(self.seconded_by))

    def of(self, amount: float, resolution: float | None = None) -> Values:
        one = self.measure.of(amount)
        if resolution:
            one["resolution"] = resolution
        return {self.name: one}

    def lacking(self, reason: str) -> Values:
        return {self.name: self.measure.lacking(reason)}


def words(*plain: str, **worded: str) -> dict[str, str]:
    return {word: word.replace("_", " ") for word in plain} | worded
