"""Values that no instrument can have read, such as the -9999 that stands for none."""

from collections.abc import Iterator

from ctbench.analysis.model import catalogue
from ctbench.analysis.model.evidence import Evidence, Metric
from ctbench.analysis.model.notice import Notice
from ctbench.formats.suites import application, footprint, update, workload
from ctbench.hostutil import units

# A line fitted through noise may start or slope below zero, and an update may free storage.
# A further unit's CPU is a difference of two windows, in which an engine's own cost varies.
_SIGNED = (footprint.FIXED, footprint.EACH, update.KEPT, application.CPU_EXTRA, workload.CPU_EXTRA)
_SHARES = ("%", "pp")


def objection(metric: Metric, value: float) -> str:
    """Why `value`, in the metric's unit, cannot be; empty if it can."""
    if value >= 0:
        return ""
    if entry := catalogue.entry(metric.name):
        is_possible = entry.declared in _SIGNED
    elif metric.unit in _SHARES:
        is_possible = value >= -100
    else:
        # What has had an idle level taken off scatters around zero; -1 already stands for none.
        is_possible = not units.is_known(metric.unit) or value > -1
    return "" if is_possible else f"{metric.name} cannot be {value:g} {metric.unit}".strip()


def doubts(evidence: Evidence) -> Iterator[Notice]:
    """Of amounts that are a little below zero, and were let through."""
    for (engine, name), samples in evidence.samples.items():
        unit = evidence.metrics[name].unit
        is_amount = units.is_known(unit) and unit not in _SHARES and not catalogue.entry(name)
        if is_amount and (least := min(sample.value or 0 for sample in samples)) < 0:
            what = f"{name} is as low as {least:g} {unit}, which is possible only for a difference"
            yield Notice.of(engine, what)
