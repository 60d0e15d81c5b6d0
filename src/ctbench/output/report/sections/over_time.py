"""What was sampled each second."""

from functools import partial

import numpy as np

from ctbench.analysis.model.runs import Run
from ctbench.formats.results import Measurement
from ctbench.output.report.blocks import Chart, Part, ReportInput, Section
from ctbench.output.report.figures import lines, panels
from ctbench.output.report.figures.lines import Line

_COLUMNS = {
    "memory_corrected_mib": ("Memory", "MiB"),
    "cpu_percent": ("CPU load with agent and peers", "%"),
}
_BOARD_COLUMNS = {"celsius": ("Temperature", "°C")}
_MOST_ITERATIONS = 10


def series(report: ReportInput) -> Section:
    evidence = report.findings.evidence
    sampled = [
        m["suite"] for run in evidence.measuring_runs() for m in run.measurements if m["series"]
    ]
    suites = [suite for suite in ("application", "workload") if suite in sampled] or sampled[:1]
    parts = [part for suite in suites for part in _parts(report, suite) if part.charts]
    return Section(
        "Over time",
        "The lines have a value for each second, and leave out throttled iterations.",
        parts,
    )


def _parts(report: ReportInput, suite: str) -> list[Part]:
    evidence = report.findings.evidence
    runs = {engine: evidence.measuring_runs(engine) for engine in report.findings.engines}
    means, singles = [], []
    for column, (title, unit) in (_COLUMNS | _BOARD_COLUMNS).items():
        boots = {engine: _boots(own, suite, column) for engine, own in runs.items()}
        boots = {engine: own for engine, own in boots.items() if own}
        if not boots:
            continue
        averaged = {e: _mean([line for boot in own for line in boot]) for e, own in boots.items()}
        draw = partial(lines.draw, averaged, report.looks, "seconds", unit)
        means.append(
            Chart(f"{suite}.{column}-time", f"{title}, {suite}: mean of all iterations.", draw)
        )
        if column in _COLUMNS:
            first = {engine: own[0][:_MOST_ITERATIONS] for engine, own in boots.items()}
            caption = f"{title} in the first boot; later iterations are darker."
            draw = partial(panels.draw, first, report.looks, unit)
            singles.append(Chart(f"{suite}.{column}-each", caption, draw))
    window = f"the {suite} window"
    return [Part("Mean course", window, means), Part("A line per iteration", window, singles)]


def _boots(runs: list[Run], suite: str, column: str) -> list[list[Line]]:
    boots = []
    for run in runs:
        counting = (m for m in run.measurements if not m.get("throttled") and not m.get("failure"))
        found = [line for m in counting if m["suite"] == suite and (line := _line(m, column))]
        boots += [found] if found else []
    return boots


def _line(measurement: Measurement, column: str) -> Line | None:
    time, values = (np.asarray(measurement["series"].get(n, ())) for n in ("time_s", column))
    if time.shape != values.shape:
        return None
    known = np.isfinite(time) & np.isfinite(values)
    if known.sum() < 2:
        return None
    start = measurement.get("window_s", time[known])[0]
    return Line(time[known] - start, values[known])


def _mean(iterations: list[Line]) -> Line:
    """On the longest iteration's times; a shorter one counts only as far as it goes."""
    x = max(iterations, key=lambda line: float(line.x[-1])).x
    aligned = [np.interp(x, line.x, line.y, right=np.nan) for line in iterations]
    return Line(x, np.nanmean(aligned, axis=0))
