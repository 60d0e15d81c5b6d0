"""Each metric's bars, its line over the iterations, and its table of overheads."""

from functools import partial

from ctbench.analysis.compare.findings import MetricFindings
from ctbench.analysis.model import catalogue, metrics
from ctbench.analysis.stats.summary import Summary
from ctbench.formats.measuring import phases
from ctbench.formats.suites import network, workload
from ctbench.hostutil import display
from ctbench.hostutil.text import counted
from ctbench.output.report.blocks import Chart, Part, ReportInput, Section, emulation_mark
from ctbench.output.report.figures import bars, lines
from ctbench.output.tables import wording
from ctbench.output.tables.rows import metric_table
from ctbench.output.tables.table import Cell, Row, Table

MOST_DRAWN = 15

_ALSO_DRAWN = (phases.USED.at(phase="workload").name,)
_PER_MESSAGE = (workload.CPU_EACH.name, workload.ENERGY_EACH.name, workload.MESSAGES.name)
_OWN_FOLD = {network.STREAM.name: "streams", network.COUNTER.name: "the kernel's counters"}
_HEADER = ("Engine", "Mean", "Increase", "Relative", "Verdict", "Min", "Max", "Boots")


def leading(report: ReportInput) -> list[MetricFindings]:
    """The deciding metrics, and those that a budget names outright."""
    findings = report.findings
    budgeted = {outcome.limit.metric.casefold() for outcome in report.outcomes}
    chosen = findings.deciding
    chosen += [m for m in findings.metrics if m.name.casefold() in budgeted and m not in chosen]
    kept = sorted(chosen, key=lambda metric: metric.name.casefold() not in budgeted)[:MOST_DRAWN]
    return findings.of([metric for metric in chosen if metric in kept])


def resources(report: ReportInput) -> Section:
    introduction = (
        "Each mean is the mean of the boots' means; minimum and maximum are of single iterations. "
        "Below each increase is its 95\N{NO-BREAK SPACE}% interval, and under an "
        "inconclusive verdict about how many more boots would settle it."
    )
    return Section("Resources", introduction, [_drawn(report, f) for f in _resources(report)])


def per_message(report: ReportInput) -> Section:
    introduction = (
        "A slow engine does less work at the same load, so cost is also given for each message "
        "that was counted at its far end."
    )
    parts = [_drawn(report, found) for found in report.findings.known(_PER_MESSAGE)]
    return Section("Cost per message", introduction, parts)


def other_metrics(report: ReportInput) -> Section:
    drawn = {found.metric.name for found in _resources(report)} | set(_PER_MESSAGE)
    parts = [
        _listed(found) for name, found in report.findings.by_metric.items() if name not in drawn
    ]
    return Section("Other metrics", "", sorted(parts, key=lambda part: part.fold))


def _listed(found: MetricFindings) -> Part:
    title, subtitle, _ = metric_table(found)
    return Part(title, subtitle, tables=[_table(found)], fold=_group(found))


def _group(found: MetricFindings) -> str:
    suite, entry = metrics.phase(found.metric), catalogue.entry(found.metric.name)
    if entry and entry.declared.name in _OWN_FOLD:
        return f"{suite}: {_OWN_FOLD[entry.declared.name]}"
    return suite if found.metric.kind else "From tables"


def _resources(report: ReportInput) -> list[MetricFindings]:
    chosen = {f.metric.name: f for f in (*leading(report), *report.findings.known(_ALSO_DRAWN))}
    found = [each for name, each in chosen.items() if name not in _PER_MESSAGE]
    return sorted(found, key=lambda each: each.metric.kind != "memory")


def _drawn(report: ReportInput, found: MetricFindings) -> Part:
    metric = found.metric
    title, subtitle, _ = metric_table(found)
    about = metrics.title(metric) + emulation_mark(found)
    caption = f"{about}: {'exact' if metric.is_exact else 'mean, with minimum and maximum'}."
    charts = [Chart(f"{metric.name}-bars", caption, partial(bars.draw, found, report.looks))]
    if by_engine := _by_iteration(report, found):
        draw = partial(lines.draw, by_engine, report.looks, "iteration", metric.unit)
        caption = f"{about}: each iteration's mean, and its range over the boots."
        charts.append(Chart(f"{metric.name}-iterations", caption, draw))
    return Part(title, subtitle, charts, [_table(found)])


def _by_iteration(report: ReportInput, found: MetricFindings) -> dict[str, lines.Line]:
    by_engine = {}
    for engine in report.findings.engines:
        values: dict[int, list[float]] = {}
        for boot, own in report.findings.evidence.by_boot(engine, found.metric.name).items():
            for iteration, value in own.items() if boot else ():
                values.setdefault(iteration, []).append(value)
        if values:
            by_engine[engine] = lines.Line.of(values)
    return by_engine if any(len(line.x) > 1 for line in by_engine.values()) else {}


def _table(found: MetricFindings) -> Table:
    digits = wording.Digits.of(found)
    rows = [_row(found.baseline, digits, ("", "", ""))]
    for each in found.ranked:
        spans = (digits.span(each), wording.percent_span(each.percent_interval))
        span, percent_span = ("" if text == display.NOTHING else text for text in spans)
        overhead = (
            Cell(digits.difference(each.difference), note=span),
            Cell(display.percent(each.percent), note="" if span == "exact" else percent_span),
            Cell(wording.verdict(each), wording.verdict(each), wording.verdict_note(each)),
        )
        rows.append(_row(each.engine, digits, overhead))
    return Table(_HEADER, rows, figures=(1, 2, 3, 5, 6, 7))


def _row(side: Summary, digits: wording.Digits, overhead: tuple[str | Cell, ...]) -> Row:
    iterations = counted(side.iterations, "iteration") if side.iterations > side.n else ""
    return [
        side.engine,
        Cell(digits.mean(side.mean), note=side.left_out_words),
        *overhead,
        digits.mean(side.lowest),
        digits.mean(side.highest),
        Cell(str(side.n), note=iterations),
    ]
