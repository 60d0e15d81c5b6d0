"""Every start and stop that was timed."""

from functools import partial

import numpy as np

from ctbench.analysis.model import metrics
from ctbench.analysis.stats import distribution
from ctbench.formats.suites.startup import COLD_START, STOP, WARM_START
from ctbench.hostutil import display
from ctbench.output.report.blocks import Chart, Part, ReportInput, Section, emulation_mark
from ctbench.output.report.figures import densities
from ctbench.output.tables.table import Table

_HEADER = ("Engine", "Mean", "Median", "SD", "MAD", "Q1", "Q3", "Min", "Max", "Samples")
_INTRODUCTION = (
    "From the command until the container reaches a port on the host. The samples of all boots "
    "are pooled here, without throttled iterations; verdicts still come from the boots' means. "
    "MAD is the median absolute deviation, unscaled, and Q1 and Q3 are the quartiles."
)


def distributions(report: ReportInput) -> Section:
    findings, charts, parts = report.findings, [], []
    for found in findings.declared_as(COLD_START, WARM_START, STOP):
        metric = found.metric
        every = {e: distribution.pooled(findings.evidence, e, metric) for e in findings.engines}
        samples = {engine: own for engine, own in every.items() if len(own)}
        if not samples:
            continue
        title = metrics.title(metric) + emulation_mark(found)
        caption = f"{title}: density, quartiles and range, with the median at the right."
        draw = partial(densities.draw, samples, report.looks, metric.unit)
        if metric.name != STOP.name:
            charts.append(Chart(f"{metric.name}-samples", caption, draw))
        rows = [[engine, *_figures(own)] for engine, own in samples.items()]
        table = Table(_HEADER, rows, range(1, len(_HEADER)))
        parts.append(Part(f"{title} ({metric.unit})", metric.name, tables=[table]))
    if charts:
        parts.insert(0, Part(charts=charts))
    return Section("Start-up", _INTRODUCTION, parts)


def _figures(samples: np.ndarray) -> list[str]:
    told = distribution.describe(samples)
    decimals = display.decimals_for(told.median)
    return [*(display.number(figure, decimals) for figure in told), str(len(samples))]
