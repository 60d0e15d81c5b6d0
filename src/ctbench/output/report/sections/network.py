"""The host's network against a bridge, and throughput against the number of containers."""

from functools import partial

from ctbench.analysis.compare.findings import MetricFindings
from ctbench.analysis.model import catalogue, metrics
from ctbench.analysis.stats.summary import Summary
from ctbench.formats.suites import network
from ctbench.output.report.blocks import Chart, Part, ReportInput, Section, emulation_mark
from ctbench.output.report.figures import modes
from ctbench.output.report.sections import counts

# The first few that were measured in both modes are drawn.
_PAIRED = (network.THROUGHPUT.at(way="up"), network.ROUND_TRIP, network.STREAM.at(n=1))
_MOST_PAIRS, _MOST_STREAMS = 4, 8


def throughput(report: ReportInput) -> Section:
    pairs = [
        chart
        for found in report.findings.declared_as(*(one.at(mode="host") for one in _PAIRED))
        if (chart := _pair(report, found))
    ]
    streams = [
        chart
        for family in counts.families(report.findings, network.STREAM.name)
        if len(family) > 1
        for chart in counts.charts(report, family, _caption(family[min(family)]), "containers")
    ]
    parts = [
        Part(
            "Host against bridge",
            "the figure on the right is what the bridge changes",
            pairs[:_MOST_PAIRS],
        ),
        Part("Throughput against containers", "added up", streams[:_MOST_STREAMS]),
    ]
    introduction = "These are means. Their intervals and verdicts are under Other metrics."
    return Section("Network", introduction, [part for part in parts if part.charts])


def _pair(report: ReportInput, host: MetricFindings) -> Chart | None:
    entry = catalogue.entry(host.metric.name)
    twin = entry.declared.at(**entry.fields | {"mode": "bridge"}).name if entry else ""
    bridge = report.findings.by_metric.get(twin)
    if not bridge or bridge.metric.unit != host.metric.unit:
        return None
    sides = zip(host.summaries, bridge.summaries, strict=True)
    pairs = {a.engine: (_own(a), _own(b)) for a, b in sides if (_own(a), _own(b)) != (None, None)}
    title = metrics.title(host.metric).replace(", host network", "")
    caption = f"{title}{emulation_mark(host)}: {host.metric.better} is better."
    draw = partial(modes.draw, pairs, report.looks, host.metric.unit)
    return Chart(f"{twin.replace('.bridge', '')}-modes", caption, draw) if pairs else None


def _own(side: Summary) -> float | None:
    return None if side.fallback_metric else side.mean


def _caption(found: MetricFindings) -> str:
    title = metrics.title(found.metric).rpartition(", ")[0] + emulation_mark(found)
    aside = f" ({found.baseline.engine}: host network)" if found.baseline.fallback_metric else ""
    return f"{title}{aside}."
