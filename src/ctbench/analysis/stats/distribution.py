"""The single samples behind a metric's values. They describe; only boots give a verdict."""

from typing import NamedTuple

import numpy as np

from ctbench.analysis.model.evidence import Evidence, Metric
from ctbench.hostutil import units
from ctbench.hostutil.numbers import LARGEST


class Distribution(NamedTuple):
    mean: float
    median: float
    deviation: float | None
    median_deviation: float
    first_quartile: float
    third_quartile: float
    lowest: float
    highest: float


def pooled(evidence: Evidence, engine: str, metric: Metric) -> np.ndarray:
    """Those of all iterations that count, in the metric's unit."""
    pieces = [np.empty(0)]
    for run in evidence.measuring_runs(engine):
        for record in run.measurements:
            value = record["values"].get(metric.name)
            if value and "value" in value and not record.get("throttled"):
                own = np.array(record.get("samples", {}).get(metric.name, ()), float)
                scale = units.factor(value["unit"], metric.unit) or 1
                pieces.append(own[np.abs(own) <= LARGEST] * scale)
    return np.concatenate(pieces)


def describe(samples: np.ndarray) -> Distribution:
    lowest, first, median, third, highest = np.percentile(samples, range(0, 101, 25)).tolist()
    deviation = float(samples.std(ddof=1)) if len(samples) > 1 else None
    spread = float(np.median(np.abs(samples - median)))
    return Distribution(
        float(samples.mean()), median, deviation, spread, first, third, lowest, highest
    )
