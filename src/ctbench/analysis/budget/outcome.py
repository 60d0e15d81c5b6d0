"""How one engine fared against one limit, in figures and in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ctbench.analysis.budget.budget_file import Condition
from ctbench.analysis.model.evidence import Metric
from ctbench.analysis.model.reasons import NoVerdict
from ctbench.analysis.stats import meter_step
from ctbench.analysis.stats.statistics import Interval
from ctbench.analysis.stats.summary import Summary
from ctbench.hostutil import display
from ctbench.hostutil.text import clauses

Status = Literal["holds", "broken", "inconclusive", "missing", "failed"]

TOO_CLOSE = "the result could be on either side of the limit"


@dataclass(frozen=True)
class Outcome:
    engine: str
    metric: str
    limit: Condition
    status: Status = "missing"
    reason: str = ""
    # All in `unit`. For an overhead or a regression, more is worse whatever the metric.
    value: float | None = None
    interval: Interval | None = None
    bound: float = 0
    unit: str = ""
    no_verdict: NoVerdict | None = None
    beyond: bool = False  # The mean is past the limit, though no `value` can say by how much.
    release: str = ""  # The earlier one that it was held against, where there are several.
    method: str = ""  # The update method that it is for, where that matters.
    forecast: str = ""  # What the value means for the device, as "wears out in about 2 years".
    is_measurable: bool = True  # False where only a change to the budget or command can settle it.

    @property
    def is_emulated(self) -> bool:
        return self.no_verdict is NoVerdict.EMULATED

    @property
    def passes(self) -> bool:
        # Doubt can be allowed, but a mean beyond the limit cannot, unless it is an emulator's.
        is_past = self.beyond or (self.spare or 0) < 0
        if self.status != "holds" and is_past and not self.is_emulated:
            return False
        return self.status == "holds" or self.status in self.limit.allow

    @property
    def spare(self) -> float | None:
        """From the mean to the limit; negative when it is beyond."""
        if self.value is None:
            return None
        return self.value - self.bound if self.limit.rule == "min" else self.bound - self.value

    @property
    def measured(self) -> str:
        if self.value is None:
            return display.NOTHING
        signed = self.limit.rule not in ("max", "min")
        figures = (self.value, *(self.interval or ()))
        value, *ends = (display.number(figure, self._decimals, signed) for figure in figures)
        span = f" ({' to '.join(ends)})" if len(set(ends)) > 1 else ""
        return display.with_unit(value, self.unit) + span

    @property
    def room(self) -> str:
        if self.spare is None:
            return ""
        size = display.number(abs(self.spare), self._decimals)
        size = display.with_unit(size, display.difference_unit(self.unit))
        beyond = "short" if self.limit.rule == "min" else "over"
        return f"{size} {'to spare' if self.spare >= 0 else beyond}"

    @property
    def words(self) -> str:
        return clauses(self.room, self.forecast, self.reason)

    @property
    def _decimals(self) -> int:
        return display.decimals_for(abs(self.bound) or self.value or 0)

    @property
    def label(self) -> str:
        allowed = self.passes and self.status != "holds"
        return f"{self.status}, allowed" if allowed else self.status


def threshold(outcome: Outcome, metric: Metric, reference: Summary | None) -> float:
    """The limit in the metric's unit, for the mean or for its difference from the reference."""
    if not reference:
        return outcome.bound
    size = outcome.bound * (abs(reference.mean or 0) / 100 if outcome.unit == "%" else 1)
    return metric.sign * size


def decided(
    outcome: Outcome, why: NoVerdict | None, metric: Metric, sides: Sequence[Summary]
) -> Outcome:
    """A limit holds only when the whole interval is inside it, and `why` withholds no verdict."""
    unsure = replace(outcome, status="inconclusive", no_verdict=why)
    if doubt := next((s.doubt for s in sides if s.doubt and s.doubt.reason is why), None):
        return replace(unsure, reason=str(doubt), interval=None)
    if why:
        interval = None if why is NoVerdict.ONE_BOOT else outcome.interval
        reason = meter_step.too_coarse(metric) if why.is_coarse else why.with_remedy
        return replace(unsure, reason=reason, interval=interval)
    if outcome.interval is None:
        reason = "the reference is too near zero for a percentage; use a real unit"
        beyond = "the mean is beyond the limit, and " if outcome.beyond else ""
        return replace(unsure, reason=beyond + reason)
    # Rounded, so that converting a unit cannot break a limit that is met exactly.
    low, high, bound = (float(f"{x:.10g}") for x in (*outcome.interval, outcome.bound))
    if outcome.limit.rule == "min":
        low, high, bound = -high, -low, -bound
    if high <= bound:
        return replace(outcome, status="holds")
    if low > bound:
        return replace(outcome, status="broken")
    return replace(unsure, reason=TOO_CLOSE)
