"""What a whole log adds up to."""

from typing import SupportsFloat, TypedDict

import numpy as np

from ctbench.hostutil.display import decimals_for, number
from ctbench.hostutil.text import counted, listed, printable
from ctbench.power.logs.meter_log import Log

_GAPS_LISTED = 20


class Gap(TypedDict):
    start_s: float
    end_s: float


class LogSummary(TypedDict):
    format: int
    meter: str
    columns: list[str]
    passed_over: list[str]
    samples: int
    lost_samples: int
    duration_s: float
    covered_s: float
    rate_hz: float
    mean_w: float
    min_w: float
    max_w: float
    energy_j: float
    resolution_w: float | None
    gaps: int
    gap_s: float
    longest_gaps: list[Gap]
    warnings: list[str]


def summarise(log: Log) -> LogSummary:
    trace, gaps = log.trace, log.trace.gaps()
    duration_s = float(trace.time_s[-1])
    whole = trace.integral(0, duration_s)
    lengths = gaps[:, 1] - gaps[:, 0]
    longest = gaps[np.argsort(-lengths, kind="stable")[:_GAPS_LISTED]]
    warnings = list(log.warnings)
    if len(gaps):
        warnings.append(
            f"{number(lengths.sum())} s in {counted(len(gaps), 'gap')} have no samples; "
            "the mean and the energy leave that time out."
        )
    return LogSummary(
        format=1,
        meter=log.meter,
        columns=log.columns,
        passed_over=list(log.passed_over),
        samples=log.samples,
        lost_samples=log.lost_samples,
        duration_s=round(duration_s, 6),
        covered_s=round(whole.covered_s, 6),
        rate_hz=significant(log.samples / len(trace.time_s) / trace.period_s, 4),
        mean_w=significant(whole.mean_w),
        min_w=significant(trace.watts.min()),
        max_w=significant(trace.watts.max()),
        energy_j=significant(whole.energy_j),
        resolution_w=log.resolution_w and significant(log.resolution_w, 3),
        gaps=len(gaps),
        gap_s=round(float(lengths.sum()), 6),
        longest_gaps=[Gap(start_s=start, end_s=end) for start, end in longest.round(6).tolist()],
        warnings=warnings,
    )


def significant(value: SupportsFloat, digits: int = 9) -> float:
    return float(f"{float(value):.{digits}g}")


def as_text(summary: LogSummary) -> str:
    def fine(value: float) -> str:
        return number(value, decimals_for(value) + 1)

    gaps = "none"
    if summary["longest_gaps"]:
        start, end = summary["longest_gaps"][0]["start_s"], summary["longest_gaps"][0]["end_s"]
        gaps = (
            f"{summary['gaps']:,}, {number(summary['gap_s'])} s in all; "
            f"the longest is {number(end - start)} s, from {fine(start)} s"
        )
    step_w = summary["resolution_w"]
    lines = {
        "Mean power": f"{fine(summary['mean_w'])} W, weighted by time "
        f"({fine(summary['min_w'])} to {fine(summary['max_w'])})",
        "Energy": f"{fine(summary['energy_j'])} J ({fine(summary['energy_j'] / 3.6)} mWh)",
        "Duration": f"{fine(summary['duration_s'])} s",
        "Samples": f"{summary['samples']:,}, mostly {summary['rate_hz']:g} a second; "
        f"{summary['lost_samples']:,} marked as lost",
        "Gaps": gaps,
        "Resolution": f"{step_w * 1000:.3g} mW" if step_w else "unknown",
        "Read as": f"{summary['meter']}: {listed(map(printable, summary['columns']))}",
        "Passed over": listed(map(printable, summary["passed_over"])) or "no column",
    }
    return "\n".join(f"{name:<12}{text}" for name, text in lines.items())
