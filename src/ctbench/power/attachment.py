"""The records of `power.jsonl`: a boot's share of a log, once the two are aligned."""

import numpy as np

from ctbench.analysis.model.runs import Run
from ctbench.formats.measuring import phases
from ctbench.formats.measuring.metrics import MetricSpec, Values
from ctbench.formats.results import (
    FORMAT,
    Aligned,
    Attachment,
    MarkerRecord,
    Measurement,
    PowerTrace,
)
from ctbench.formats.suites import described
from ctbench.power.alignment import Alignment
from ctbench.power.logs.meter_log import Log
from ctbench.power.summary import significant

# The share of a window that must have samples. Energy is the mean times the whole window, so it
# needs more.
_LEAST_FOR_POWER, _LEAST_FOR_ENERGY = 0.5, 0.8
_TRACE_POINTS = 1500


def windows(run: Run) -> list[Measurement]:
    """The measurements that can be given a power."""
    return [m for m in run.measurements if m.get("window_s") and not m.get("failure")]


def span_s(run: Run) -> tuple[float, float]:
    """From the first marker or window to the last."""
    ends = [end for record in windows(run) for end in record["window_s"]]
    ends += [end for marker in run.every(MarkerRecord) for end in marker["window_s"]]
    return min(ends), max(ends)


def alignment_record(log: Log, alignment: Alignment) -> Aligned:
    return {
        "type": "alignment",
        "format": FORMAT,
        "log": log.path.name,
        "meter": log.meter,
        "resolution_w": log.resolution_w and significant(log.resolution_w, 3),
        "offset_s": round(alignment.offset_s, 6),
        "drift_ppm": round(alignment.drift_ppm, 6),
        "error_s": alignment.error_s and round(alignment.error_s, 6),
        "markers": alignment.markers,
    }


def attachment_record(log: Log, alignment: Alignment, measurement: Measurement) -> Attachment:
    start_s, end_s = measurement["window_s"]
    first_s, last_s = alignment.in_log(start_s), alignment.in_log(end_s)
    integral = log.trace.integral(first_s, last_s)
    coverage = integral.covered_s / (last_s - first_s) if integral.covered_s else 0.0

    def value(metric: MetricSpec, per_watt: float, least: float) -> Values:
        if coverage < least:
            return metric.lacking(f"the meter's log covers {coverage:.0%} of the window")
        values = metric.of(0, log.resolution_w and significant(log.resolution_w * per_watt, 3))
        values[metric.name]["value"] = significant(integral.mean_w * per_watt, 7)
        return values

    suite, seconds = measurement["suite"], end_s - start_s
    values = value(phases.POWER.at(phase=suite), 1, _LEAST_FOR_POWER)
    values |= value(phases.ENERGY.at(phase=suite), seconds, _LEAST_FOR_ENERGY)
    units, own = measurement.get("raw", {}).get("messages"), described().get(suite)
    if own and own.energy_each and units and isinstance(units, int | float):
        values |= value(own.energy_each, seconds * 1000 / units, _LEAST_FOR_ENERGY)
    return {
        "type": "attachment",
        "format": FORMAT,
        "suite": suite,
        "iteration": measurement["iteration"],
        "coverage": round(coverage, 4),
        "values": values,
    }


def trace_record(log: Log, alignment: Alignment, run: Run) -> PowerTrace:
    start_s, end_s = span_s(run)
    part = log.trace.around(alignment.in_log(start_s), alignment.in_log(end_s))
    bins = int(np.clip((end_s - start_s) / (2 * part.period_s), 1, _TRACE_POINTS))
    cuts, step_s = np.linspace(start_s, end_s, bins + 1, retstep=True)
    groups = np.split(part.watts, np.searchsorted(alignment.on_board(part.time_s), cuts))[1:-1]
    low, mean, high = (
        [significant(reduce(group), 5) if len(group) else None for group in groups]
        for reduce in (np.min, np.mean, np.max)
    )
    return {
        "type": "trace",
        "format": FORMAT,
        "start_s": start_s,
        "step_s": significant(step_s),
        "min_w": low,
        "mean_w": mean,
        "max_w": high,
    }
