"""A family of metrics that differ in a count, as one figure."""

from functools import partial

from ctbench.analysis.compare.findings import Findings, MetricFindings
from ctbench.analysis.model import catalogue
from ctbench.output.report.blocks import Chart, ReportInput
from ctbench.output.report.figures import lines

Family = dict[int, MetricFindings]


def families(findings: Findings, form: str) -> list[Family]:
    """The metrics of a catalogue's form, grouped so that each group differs only in `n`."""
    found: dict[tuple[str, ...], Family] = {}
    for name, each in findings.by_metric.items():
        if (entry := catalogue.entry(name)) and entry.declared.name == form:
            rest = (word for key, word in entry.fields.items() if key != "n")
            found.setdefault((each.metric.unit, *rest), {})[int(entry.fields["n"])] = each
    return list(found.values())


def charts(report: ReportInput, family: Family, caption: str, x_label: str) -> list[Chart]:
    """One, or none if nothing in the family has a value."""
    boots: dict[str, dict[int, list[float]]] = {}
    for count, found in sorted(family.items()):
        for side in found.summaries:
            if side.n:
                boots.setdefault(side.engine, {})[count] = side.units
    by_engine = {engine: lines.Line.of(own) for engine, own in boots.items()}
    metric = next(iter(family.values())).metric
    draw = partial(lines.draw, by_engine, report.looks, x_label, metric.unit)
    return (
        [Chart(f"{metric.name.rpartition('.')[0]}-containers", caption, draw)] if by_engine else []
    )
