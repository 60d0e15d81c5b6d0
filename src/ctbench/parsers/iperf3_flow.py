"""One direction of an iperf3 test, from either form of its output."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from ctbench.parsers import values
from ctbench.parsers.values import ToolRun

# The text rounds byte counts to three digits.
_ROUNDING_PERCENT = 2


class Flow(NamedTuple):
    speed: float  # In bit/s, as received.
    loss_percent: float | None = None
    jitter_ms: float | None = None
    share_arrived: float | None = None  # Of the bytes.

    @classmethod
    def by_sender(cls, speed: float, loss_percent: float, jitter_ms: float) -> Self:
        """Older versions give only the sender's rate, and the share of it that was lost."""
        return cls(speed * (1 - loss_percent / 100), loss_percent, jitter_ms)


def run_of(
    protocol: str, flows: Mapping[str, Flow], settings: Mapping[str, object], ports: list[str]
) -> ToolRun:
    """`ports` are the local and the remote one of the first stream."""
    run = ToolRun({}, settings)
    run.ends = tuple(ports)
    for direction, flow in flows.items():
        name = f"iperf3.{protocol}.{direction}".rstrip(".")
        if not flow.speed:
            reason = "the receiver counted nothing, or its count is not in this output"
            run[f"{name}.throughput"] = values.missing(reason, "bit/s")
            continue
        run[f"{name}.throughput"] = values.rate(flow.speed, "bit/s")
        if flow.loss_percent is None or flow.jitter_ms is None:
            continue
        run[f"{name}.loss"] = values.measured(flow.loss_percent, "%", "rate")
        if flow.loss_percent > (most := 100 * (1 - (flow.share_arrived or 0))) + _ROUNDING_PERCENT:
            reason = f"it counts {flow.loss_percent:.3g} % as lost, but at most {max(most, 0):.3g}"
            reason += " % of the bytes were; --omit can do that"
            run[f"{name}.loss"] = values.missing(reason, "%", "rate", "lower")
        run[f"{name}.jitter"] = values.measured(flow.jitter_ms, "ms", "time")
    return run
