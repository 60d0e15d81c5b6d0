"""How one engine fared against one limit, in figures and in words."""

from dataclasses import dataclass
from typing import Literal

from ctbench.analysis import wording
from ctbench.analysis.budget import Limit
from ctbench.analysis.statistics import Interval

Status = Literal["holds", "broken", "inconclusive", "missing", "failed"]


@dataclass(frozen=True)
class Outcome:
    engine: str
    metric: str
    limit: Limit
    status: Status = "missing"
    reason: str = ""
    # All in `unit`. For an overhead or a regression, more is worse whatever the metric.
    value: float | None = None
    interval: Interval | None = None
    bound: float = 0
    unit: str = ""
    emulated: bool = False
    beyond: bool = False  # The mean is past the limit, though no `value` can say by how much.
    release: str = ""  # The earlier one that it was held against, where there are several.

    @property
    def passes(self) -> bool:
        # Doubt can be allowed, but a mean beyond the limit cannot, unless it is an emulator's.
        is_past = self.beyond or (self.spare or 0) < 0
        if self.status == "inconclusive" and is_past and not self.emulated:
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
            return wording.NOTHING
        signed = self.limit.rule not in ("max", "min")
        figures = (self.value, *(self.interval or ()))
        value, *ends = (wording.number(figure, self._decimals, signed) for figure in figures)
        span = f" ({' to '.join(ends)})" if len(set(ends)) > 1 else ""
        return wording.with_unit(value, self.unit) + span

    @property
    def room(self) -> str:
        if self.spare is None:
            return ""
        size = wording.number(abs(self.spare), self._decimals)
        size = wording.with_unit(size, wording.difference_unit(self.unit))
        beyond = "short" if self.limit.rule == "min" else "over"
        return f"{size} {'to spare' if self.spare >= 0 else beyond}"

    @property
    def words(self) -> str:
        return "; ".join(filter(None, (self.room, self.reason)))

    @property
    def _decimals(self) -> int:
        return wording.decimals_for(abs(self.bound) or self.value or 0)

    @property
    def label(self) -> str:
        allowed = self.passes and self.status != "holds"
        return f"{self.status}, allowed" if allowed else self.status
