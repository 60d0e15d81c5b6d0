"""Values that no instrument can have read, such as the -9999 that stands for none."""

from ctbench.analysis import catalogue, units
from ctbench.analysis.evidence import Metric
from ctbench.formats.suites import footprint

# A line fitted through noise may start or slope below zero.
_FITTED = (footprint.FIXED, footprint.EACH)


def objection(metric: Metric, value: float) -> str:
    """Why `value`, in the metric's unit, cannot be; empty if it can."""
    if value >= 0:
        return ""
    if entry := catalogue.entry(metric.name):
        is_possible = entry.declared in _FITTED
    else:
        is_possible = (
            not units.is_known(metric.unit)
            or (metric.unit == "pp")
            or (metric.unit == "%" and value >= -100)
        )
    return "" if is_possible else f"{metric.name} cannot be {value:g} {metric.unit}".strip()
