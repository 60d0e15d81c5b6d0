"""How small a difference is too small to matter."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ctbench.analysis.model.evidence import Metric
from ctbench.analysis.model.metrics import matches
from ctbench.analysis.stats.meter_step import is_metered
from ctbench.formats.errors import InputError
from ctbench.formats.measuring import counting
from ctbench.formats.measuring.metrics import DEFAULT_PERCENT
from ctbench.hostutil.text import quoted, suggestion
from ctbench.hostutil.units import Amount

# A share of next to nothing is no margin, so these kinds have a least one.
_FLOORS = {"memory": Amount(0.5, "MiB"), "cpu": Amount(0.1, "pp"), "writes": Amount(4, "KiB")}
_COUNTED_FLOOR = Amount(_FLOORS["cpu"].number * counting.UNITS["%"][1], counting.UNITS["%"][0])
_EXAMPLES = "Write it as 5%, 2MiB, workload.cpu=0.5pp or 'idle.*=1MiB'."


@dataclass(frozen=True)
class Margin:
    pattern: str
    amount: Amount

    @classmethod
    def parse(cls, text: str) -> "Margin":
        pattern, _, written = text.rpartition("=")
        amount = Amount.parse(written)
        if amount is None or amount.number < 0:
            raise InputError(f"the margin {quoted(text)} is not an amount of 0 or more", _EXAMPLES)
        if not pattern and not amount.unit:
            raise InputError(f"the margin {quoted(text)} needs a unit or a metric", _EXAMPLES)
        return cls(pattern.strip() or "*", amount)

    def size(self, metric: Metric, baseline_mean: float) -> float | None:
        """In the metric's unit; None if this margin is not for that metric."""
        if not matches(metric.name, self.pattern):
            return None
        if self.amount.unit == "%":
            return abs(baseline_mean) * self.amount.number / 100
        return self.amount.to(metric.unit)


def floor(metric: Metric) -> float:
    own = metric.declared
    declared = Amount(own.least, own.measure.unit) if own else Amount(0)
    floors = (declared, _FLOORS.get(metric.kind, declared), _COUNTED_FLOOR)
    return max(one.to(metric.unit) or 0 for one in floors if one.unit)


def margin_for(metric: Metric, baseline_mean: float, margins: Sequence[Margin] = ()) -> float:
    """The last of `margins` that fits the metric, else the default."""
    for margin in reversed(margins):
        if (size := margin.size(metric, baseline_mean)) is not None:
            return size
    if metric.resolution and not is_metered(metric):
        # A share of headroom would depend on the board's size, not on the engine.
        return max(metric.resolution, floor(metric))
    percent = metric.declared.percent if metric.declared else DEFAULT_PERCENT
    return max(abs(baseline_mean) * percent / 100, floor(metric))


def require_used(margins: Sequence[Margin], metrics: Collection[Metric]) -> None:
    for margin in margins:
        named = [metric for metric in metrics if matches(metric.name, margin.pattern)]
        if not named:
            remedy = suggestion(margin.pattern, (metric.name for metric in metrics))
            raise InputError(f"the margin's {quoted(margin.pattern)} names no metric", remedy)
        if all(margin.size(metric, 1) is None for metric in named):
            cause = f"a margin of {margin.amount} fits no metric of {quoted(margin.pattern)}"
            raise InputError(cause, f"{named[0].name} is in {named[0].unit or 'no unit'}.")
